; Only the first kernel is as the host expects, and the last is missing.
declare amdgpu_kernel void @__omp_offloading_fe_1234_main_l1(ptr, ptr dereferenceable(4))
declare amdgpu_kernel void @__omp_offloading_fe_1234_main_l2(ptr, ptr)
declare amdgpu_kernel void @__omp_offloading_fe_1234_main_l3(ptr, ptr)
declare amdgpu_kernel void @__omp_offloading_fe_1234_main_l4(ptr, ptr dereferenceable(8))

!omp_offload.info = !{!0, !1, !2, !3, !4}
!0 = !{i32 0, i32 254, i32 4660, !"main", i32 1, i32 0, i32 0}
!1 = !{i32 0, i32 254, i32 4660, !"main", i32 2, i32 0, i32 1}
!2 = !{i32 0, i32 254, i32 4660, !"main", i32 3, i32 0, i32 2}
!3 = !{i32 0, i32 254, i32 4660, !"main", i32 4, i32 0, i32 3}
!4 = !{i32 0, i32 254, i32 4660, !"main", i32 5, i32 0, i32 4}

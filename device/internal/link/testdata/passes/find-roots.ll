@named = addrspace(1) global i32 1
@unnamed = addrspace(1) global i32 2
@shared = addrspace(3) global i32 poison

define amdgpu_kernel void @kernel() {
  ret void
}

define void @helper() {
  ret void
}

!omp_offload.info = !{!0, !0, !1}
!0 = !{i32 1, !"named", i32 0, i32 0}
!1 = !{i32 1, !"shared", i32 0, i32 1}

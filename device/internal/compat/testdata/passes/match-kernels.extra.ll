; The device has a kernel for a launch that the host has dropped, so the expected names hold.
define weak_odr amdgpu_kernel void @__omp_offloading_fe_99__Z3runIZ4mainEUlvE_EiT__l2(ptr %launch) {
  store i32 1, ptr %launch
  ret void
}

define weak_odr amdgpu_kernel void @__omp_offloading_fe_99__Z3runIZ4mainEUlvE0_EiT__l2(ptr %launch) {
  store i32 0, ptr %launch
  ret void
}

define weak_odr amdgpu_kernel void @__omp_offloading_fe_99__Z3runIZ4mainEUlvE1_EiT__l2(ptr %launch) {
  store i32 -1, ptr %launch
  ret void
}

!omp_offload.info = !{!0, !1, !2}
!0 = !{i32 0, i32 254, i32 153, !"_Z3runIZ4mainEUlvE0_EiT_", i32 2, i32 0, i32 0}
!1 = !{i32 0, i32 254, i32 153, !"_Z3runIZ4mainEUlvE_EiT_", i32 2, i32 0, i32 1}
!2 = !{i32 0, i32 254, i32 153, !"_Z3runIZ4mainEUlvE1_EiT_", i32 2, i32 0, i32 2}

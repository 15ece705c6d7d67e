; One region has no kernel, as in another compiler's object, and the compile has noted the fault of another.
define weak_odr amdgpu_kernel void @__omp_offloading_fe_99__Z3runIZ4mainEUlvE_EiT__l2(ptr %launch) {
  store i32 0, ptr %launch
  ret void
}

!omp_offload.info = !{!0, !1}
!0 = !{i32 0, i32 254, i32 153, !"_Z3runIZ4mainEUlvE_EiT_", i32 2, i32 0, i32 0}
!1 = !{i32 0, i32 254, i32 4660, !"main", i32 8, i32 0, i32 1}
!offcc.faulty_regions = !{!2}
!2 = !{!"__omp_offloading_fe_99__Z3runIZ4mainEUlvE_EiT__l2", !"run.h:2", !"has 2 variables on the host and 0 on the device"}

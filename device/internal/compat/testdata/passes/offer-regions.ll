; target: x86_64
; The twin's names are offered for the host's, and a region of a generic lambda is offered under the lambda's instance.
@.__omp_offloading_fe_1234_main_l7.region_id = weak constant i8 0

declare void @launch(ptr)

define internal void @_ZZ4mainENKUlT_E_clIiEEDaS_() {
  call void @launch(ptr @.__omp_offloading_fe_1234_main_l7.region_id)
  ret void
}

!omp_offload.info = !{!0, !1, !2}
!0 = !{i32 0, i32 254, i32 153, !"_Z3runIZ4mainEUlvE0_EiT_", i32 2, i32 0, i32 0}
!1 = !{i32 0, i32 254, i32 153, !"_Z3runIZ4mainEUlvE_EiT_", i32 2, i32 0, i32 1}
!2 = !{i32 0, i32 254, i32 4660, !"main", i32 7, i32 0, i32 2}

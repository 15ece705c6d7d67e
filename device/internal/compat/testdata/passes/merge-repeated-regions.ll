; target: x86_64
; The two variants of a constructor share a region. The two regions on one line of main stay apart.
@.__omp_offloading_fe_1234__ZN1VC1Ev_l3.region_id = weak constant i8 0
@.offloading.entry.__omp_offloading_fe_1234__ZN1VC1Ev_l3 = weak constant ptr @.__omp_offloading_fe_1234__ZN1VC1Ev_l3.region_id
@.__omp_offloading_fe_1234__ZN1VC1Ev_l3_1.region_id = weak constant i8 0
@.offloading.entry.__omp_offloading_fe_1234__ZN1VC1Ev_l3_1 = weak constant ptr @.__omp_offloading_fe_1234__ZN1VC1Ev_l3_1.region_id
@.__omp_offloading_fe_1234_main_l9.region_id = weak constant i8 0
@.offloading.entry.__omp_offloading_fe_1234_main_l9 = weak constant ptr @.__omp_offloading_fe_1234_main_l9.region_id
@.__omp_offloading_fe_1234_main_l9_1.region_id = weak constant i8 0
@.offloading.entry.__omp_offloading_fe_1234_main_l9_1 = weak constant ptr @.__omp_offloading_fe_1234_main_l9_1.region_id

declare void @launch(ptr)

define void @_ZN1VC2Ev() {
  call void @launch(ptr @.__omp_offloading_fe_1234__ZN1VC1Ev_l3.region_id)
  ret void
}

define void @_ZN1VC1Ev() {
  call void @launch(ptr @.__omp_offloading_fe_1234__ZN1VC1Ev_l3_1.region_id)
  ret void
}

define void @main() {
  call void @launch(ptr @.__omp_offloading_fe_1234_main_l9.region_id)
  call void @launch(ptr @.__omp_offloading_fe_1234_main_l9_1.region_id)
  ret void
}

!omp_offload.info = !{!0, !1, !2, !3}
!0 = !{i32 0, i32 254, i32 4660, !"_ZN1VC1Ev", i32 3, i32 0, i32 0}
!1 = !{i32 0, i32 254, i32 4660, !"_ZN1VC1Ev", i32 3, i32 1, i32 1}
!2 = !{i32 0, i32 254, i32 4660, !"main", i32 9, i32 0, i32 2}
!3 = !{i32 0, i32 254, i32 4660, !"main", i32 9, i32 1, i32 3}

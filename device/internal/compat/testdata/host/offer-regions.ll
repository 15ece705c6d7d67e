!omp_offload.info = !{!0, !1, !2}
!0 = !{i32 0, i32 254, i32 153, !"_Z3runIZ4mainE3$_0EiT_", i32 2, i32 0, i32 0}
!1 = !{i32 0, i32 254, i32 153, !"_Z3runIZ4mainE3$_1EiT_", i32 2, i32 0, i32 1}
!2 = !{i32 0, i32 254, i32 4660, !"main", i32 7, i32 0, i32 2}

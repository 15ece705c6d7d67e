!omp_offload.info = !{!0, !1}
!0 = !{i32 0, i32 254, i32 153, !"_Z3runIN1n3$_0EEiT_", i32 2, i32 0, i32 0}
!1 = !{i32 0, i32 254, i32 153, !"_Z3runIN1n3$_1EEiT_", i32 2, i32 0, i32 1}

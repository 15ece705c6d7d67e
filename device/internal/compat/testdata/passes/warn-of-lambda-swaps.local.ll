; target: x86_64
; These lambdas are main's own, so there is no warning.
!omp_offload.info = !{!0, !1}
!0 = !{i32 0, i32 254, i32 4660, !"_Z3runIZ4mainE3$_0EiT_", i32 6, i32 0, i32 0}
!1 = !{i32 0, i32 254, i32 4660, !"_Z3runIZ4mainE3$_1EiT_", i32 6, i32 0, i32 1}

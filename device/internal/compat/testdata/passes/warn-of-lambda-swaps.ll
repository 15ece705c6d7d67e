; target: x86_64
; run<$_0> and run<$_1> have a region on one line, and their lambdas are outside any function.
!omp_offload.info = !{!0, !1}
!0 = !{i32 0, i32 254, i32 4660, !"_Z3runI3$_0EiT_", i32 6, i32 0, i32 0}
!1 = !{i32 0, i32 254, i32 4660, !"_Z3runI3$_1EiT_", i32 6, i32 0, i32 1}

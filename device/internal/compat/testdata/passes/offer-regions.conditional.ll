; target: x86_64
; The device may see more lambdas before this one, or fewer.
!omp_offload.info = !{!0}
!0 = !{i32 0, i32 254, i32 153, !"_Z3runIZ4mainEUlvE0_EiT_", i32 2, i32 0, i32 0}

; target: x86_64
; Two of the host's lambdas have one name in the twin.
!omp_offload.info = !{!0}
!0 = !{i32 0, i32 254, i32 153, !"_Z3runIN1nUlvE_EEiT_", i32 2, i32 0, i32 0}

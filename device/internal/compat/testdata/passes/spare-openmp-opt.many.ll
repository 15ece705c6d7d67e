; target: x86_64
; The test adds 301 regions, so the flag that starts OpenMPOpt is renamed.
!llvm.module.flags = !{!0}
!0 = !{i32 7, !"openmp", i32 51}

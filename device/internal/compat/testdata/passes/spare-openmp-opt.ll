; target: x86_64
; With few regions, the flag stays.
@.one.region_id = weak constant i8 0

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"openmp", i32 51}

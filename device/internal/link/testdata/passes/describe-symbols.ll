; target: sm_75
; before: find-roots
@"block.x" = addrspace(1) global [3 x i16] zeroinitializer

define ptx_kernel void @"scale.1"(i8 %flag, ptr %data, ptr byval({ i32, i32 }) align 16 %pair) {
  ret void
}

!omp_offload.info = !{!0}
!0 = !{i32 1, !"block.x", i32 0, i32 0}

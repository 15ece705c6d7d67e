define void @caller(ptr %pointer) {
  call void %pointer()
  call void @caller(ptr null)
  ret void
}

!omp_offload.info = !{!0}
!0 = !{i32 1, !"indirect", i32 8, i32 0}

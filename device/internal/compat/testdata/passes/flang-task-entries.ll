; target: gfx90a
declare ptr @__kmpc_omp_task_alloc(ptr, i32, i32, i64, i64, ptr)

define internal void @body(i32 %thread, ptr %task) {
  store i32 %thread, ptr %task
  ret void
}

define void @undeferred() {
  %task = call ptr @__kmpc_omp_task_alloc(ptr null, i32 0, i32 1, i64 40, i64 0, ptr @body)
  call void @body(i32 0, ptr %task)
  ret void
}

!llvm.ident = !{!0}
!0 = !{!"flang version 22"}

; target: x86_64
; The optimiser has dissolved the arrays.
@.offload_maptypes = private constant [1 x i64] [i64 161]

declare ptr @__kmpc_omp_target_task_alloc(ptr, i32, i32, i64, i64, ptr, i64)
declare void @launch(ptr)

define internal i32 @.omp_task_entry.(i32 %thread, ptr %task) {
  call void @launch(ptr @.offload_maptypes)
  ret i32 0
}

define void @defer(ptr %array) {
  %task = call ptr @__kmpc_omp_target_task_alloc(ptr null, i32 0, i32 1, i64 464, i64 8, ptr @.omp_task_entry., i64 -1)
  %begin = getelementptr i8, ptr %task, i64 448
  store ptr %array, ptr %begin
  ret void
}

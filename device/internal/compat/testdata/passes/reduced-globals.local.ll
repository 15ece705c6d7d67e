; The original is no global, so the body is left alone.
@other = global i32 0

define void @task(ptr %original) {
  %copy = call ptr @__kmpc_task_reduction_get_th_data(i32 0, ptr null, ptr %original)
  store i32 1, ptr @other
  ret void
}

declare ptr @__kmpc_task_reduction_get_th_data(i32, ptr, ptr)

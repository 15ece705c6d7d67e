; target: x86_64
@f.a = internal global ptr null

define void @task() {
  %a = load ptr, ptr @f.a
  %section = getelementptr i32, ptr %a, i64 2
  %copy = call ptr @__kmpc_task_reduction_get_th_data(i32 0, ptr null, ptr %section)
  ret void
}

declare ptr @__kmpc_task_reduction_get_th_data(i32, ptr, ptr)

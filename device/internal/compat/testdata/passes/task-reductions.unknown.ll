; The items are not the function's own.
define void @f(ptr %items) {
  %group = call ptr @__kmpc_taskred_init(i32 0, i32 1, ptr %items)
  ret void
}

declare ptr @__kmpc_taskred_init(i32, i32, ptr)

; Each of these fails the link if a kernel reaches it.
target triple = "x86_64-pc-linux-gnu"

define void @pointer(ptr %body) {
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 0, ptr %body)
  ret void
}

define void @inlined() {
  call void @__kmpc_serialized_parallel()
  call void @__kmpc_end_serialized_parallel()
  ret void
}

define void @apart() {
  call void @__kmpc_push_num_threads(ptr null, i32 0, i32 5)
  ret void
}

declare void @__kmpc_fork_call(ptr, i32, ptr, ...)
declare void @__kmpc_serialized_parallel()
declare void @__kmpc_end_serialized_parallel()
declare void @__kmpc_push_num_threads(ptr, i32, i32)

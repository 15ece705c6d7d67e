; The serial path spans two blocks, as it does once an invoke has become a call.
target triple = "x86_64-pc-linux-gnu"

define void @kernel(ptr %x) {
  call void (ptr, i32, ptr, ...) @__kmpc_fork_teams(ptr null, i32 1, ptr @teams, ptr %x)
  ret void
}

define internal void @teams(ptr %gtid, ptr %bound, ptr %x) {
entry:
  call void @__kmpc_push_num_threads(ptr null, i32 0, i32 5)
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 1, ptr @reader, ptr %x)
  call void @__kmpc_serialized_parallel()
  br label %serial

serial:
  call void @reader(ptr %gtid, ptr %bound, ptr %x)
  call void @__kmpc_end_serialized_parallel()
  ret void
}

define internal void @reader(ptr %gtid, ptr %bound, ptr %x) {
  %value = load i32, ptr %x
  ret void
}

declare void @__kmpc_fork_call(ptr, i32, ptr, ...)
declare void @__kmpc_fork_teams(ptr, i32, ptr, ...)
declare void @__kmpc_serialized_parallel()
declare void @__kmpc_end_serialized_parallel()
declare void @__kmpc_push_num_threads(ptr, i32, i32)

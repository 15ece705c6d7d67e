; With a schedule of its own, the inner loop stays, and so does the outer.
target triple = "x86_64-pc-linux-gnu"

define void @teams() {
  %lower = alloca i32
  %upper = alloca i32
  %stride = alloca i32
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 92, ptr null, ptr %lower, ptr %upper, ptr %stride, i32 1, i32 1)
  %from = load i32, ptr %lower
  %to = load i32, ptr %upper
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 2, ptr @region, i32 %from, i32 %to)
  ret void
}

define internal void @region(ptr %gtid, ptr %bound, i32 %from, i32 %to) {
  %lower = alloca i32
  %upper = alloca i32
  %stride = alloca i32
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 33, ptr null, ptr %lower, ptr %upper, ptr %stride, i32 1, i32 1)
  ret void
}

declare void @__kmpc_fork_call(ptr, i32, ptr, ...)
declare void @__kmpc_for_static_init_4(ptr, i32, i32, ptr, ptr, ptr, ptr, i32, i32)

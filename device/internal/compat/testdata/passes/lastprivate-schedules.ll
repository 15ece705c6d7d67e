; target: x86_64
; Only the loops that ask which thread ran the last iteration change.
define i32 @f(ptr %bound) {
  %last = alloca i32
  %unread = alloca i32
  call void @__kmpc_dispatch_init_4(ptr null, i32 0, i32 1073741859, i32 0, i32 68, i32 1, i32 3)
  %more = call i32 @__kmpc_dispatch_next_4(ptr null, i32 0, ptr %last, ptr %bound, ptr %bound, ptr %bound)
  call void @__kmpc_dispatch_init_4(ptr null, i32 0, i32 1073741861, i32 0, i32 68, i32 1, i32 1)
  %more2 = call i32 @__kmpc_dispatch_next_4(ptr null, i32 0, ptr %last, ptr %bound, ptr %bound, ptr %bound)
  call void @__kmpc_dispatch_init_4(ptr null, i32 0, i32 1073741859, i32 0, i32 68, i32 1, i32 3)
  %more3 = call i32 @__kmpc_dispatch_next_4(ptr null, i32 0, ptr %unread, ptr %bound, ptr %bound, ptr %bound)
  %is = load i32, ptr %last
  ret i32 %is
}

declare void @__kmpc_dispatch_init_4(ptr, i32, i32, i32, i32, i32, i32)
declare i32 @__kmpc_dispatch_next_4(ptr, i32, ptr, ptr, ptr, ptr)

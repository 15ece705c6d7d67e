; target: x86_64
; The loop reduces into its first thread, which alone then reduces across teams.
define void @loop(ptr %list) {
  call void @__kmpc_distribute_for_static_loop_4u()
  %inner = call i32 @__kmpc_reduce(ptr %list)
  call void @__kmpc_end_reduce()
  ret void
}

define i32 @region(ptr %list) {
  call void @loop(ptr %list)
  %outer = call i32 @__kmpc_reduce(ptr %list)
  call void @__kmpc_end_reduce()
  ret i32 %outer
}

declare void @__kmpc_distribute_for_static_loop_4u()
declare i32 @__kmpc_reduce(ptr)
declare void @__kmpc_end_reduce()

; target: x86_64
; Only the region with a distributed loop changes.
define void @f(i32 %go) {
  call void @__kmpc_fork_call_if(ptr null, i32 1, ptr @distributed, i32 %go, ptr null)
  call void @__kmpc_fork_call_if(ptr null, i32 1, ptr @plain, i32 %go, ptr null)
  ret void
}

define internal void @distributed() {
  call void @__kmpc_dist_for_static_init_4u()
  ret void
}

define internal void @plain() {
  ret void
}

declare void @__kmpc_fork_call_if(ptr, i32, ptr, i32, ptr)
declare void @__kmpc_dist_for_static_init_4u()

!llvm.ident = !{!0}
!0 = !{!"flang version 22.1.8"}

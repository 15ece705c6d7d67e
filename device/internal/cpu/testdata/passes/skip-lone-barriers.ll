; target: x86_64
define void @waits() {
  call void @__kmpc_barrier(ptr null, i32 0)
  ret void
}

declare void @__kmpc_barrier(ptr, i32)

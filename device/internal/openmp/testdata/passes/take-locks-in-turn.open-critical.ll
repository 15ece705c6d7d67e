; Left alone, this would hang.
define void @f(ptr %name) {
  call void @__kmpc_critical(ptr null, i32 0, ptr %name)
  ret void
}

declare void @__kmpc_critical(ptr, i32, ptr)

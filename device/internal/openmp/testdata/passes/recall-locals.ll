; With no host IR to ask, nothing changes. The script threads_locals.txt has the cases that need one.
define void @f() {
  %tile = call ptr @__kmpc_alloc_shared(i64 288)
  ret void
}

declare ptr @__kmpc_alloc_shared(i64)

define void @f(i64 %n) {
  %fixed = call ptr @__kmpc_alloc_shared(i64 12)
  %varying = call ptr @__kmpc_alloc_shared(i64 %n)
  %wide = call ptr @__kmpc_alloc_shared(i64 4) "offcc-align"="64"
  store i32 1, ptr %fixed
  call void @__kmpc_free_shared(ptr %varying, i64 %n)
  call void @__kmpc_free_shared(ptr %fixed, i64 12)
  ret void
}

declare ptr @__kmpc_alloc_shared(i64)
declare void @__kmpc_free_shared(ptr, i64)

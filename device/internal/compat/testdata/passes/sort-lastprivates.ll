; The second block is the first to be used.
define void @main_omp_outlined() {
  %last2 = call ptr @__kmpc_alloc_shared(i64 8)
  %i3 = call ptr @__kmpc_alloc_shared(i64 4)
  store i32 0, ptr %i3
  br label %.omp.lastprivate.then

.omp.lastprivate.then:
  %value = load double, ptr %last2
  call void @__kmpc_free_shared(ptr %i3, i64 4)
  call void @__kmpc_free_shared(ptr %last2, i64 8)
  ret void
}

declare ptr @__kmpc_alloc_shared(i64)
declare void @__kmpc_free_shared(ptr, i64)

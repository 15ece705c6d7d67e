; %old is used after the stretch, so it goes through an alloca.
define i32 @f(ptr %lock, ptr %count) {
entry:
  call void @omp_set_lock(ptr %lock)
  %old = load i32, ptr %count
  call void @omp_unset_lock(ptr %lock)
  ret i32 %old
}

declare void @omp_set_lock(ptr)
declare void @omp_unset_lock(ptr)

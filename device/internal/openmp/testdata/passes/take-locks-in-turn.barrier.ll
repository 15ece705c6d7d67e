; A lane that waited for its turn would never reach the barrier, so there are no turns.
define void @f(ptr %lock) {
entry:
  call void @omp_set_lock(ptr %lock)
  call void @wait()
  call void @omp_unset_lock(ptr %lock)
  ret void
}

define void @wait() {
  call void @__kmpc_barrier()
  ret void
}

declare void @__kmpc_barrier()
declare void @omp_set_lock(ptr)
declare void @omp_unset_lock(ptr)

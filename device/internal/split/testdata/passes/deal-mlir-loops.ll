; A dynamic loop gets only its team's iterations.
target triple = "x86_64-pc-linux-gnu"

define void @teams(i64 %n) {
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 1, ptr @teams..omp_par, i64 %n)
  ret void
}

define internal void @teams..omp_par(ptr %thread, ptr %zero, i64 %n) {
omp.distribute.region:
  call void @__kmpc_dispatch_init_8u(ptr null, i32 0, i32 35, i64 1, i64 %n, i64 1, i64 2)
  ret void
}

declare void @__kmpc_fork_call(ptr, i32, ptr, ...)
declare void @__kmpc_dispatch_init_8u(ptr, i32, i32, i64, i64, i64, i64)

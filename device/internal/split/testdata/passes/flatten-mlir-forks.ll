; Each field becomes an argument, and the barrier at the region's end goes.
target triple = "x86_64-pc-linux-gnu"

define void @f(i32 %n, double %x, ptr %a) {
  %all = alloca { i32, double, ptr }
  %to.n = getelementptr { i32, double, ptr }, ptr %all, i32 0, i32 0
  store i32 %n, ptr %to.n
  %to.x = getelementptr { i32, double, ptr }, ptr %all, i32 0, i32 1
  store double %x, ptr %to.x
  %to.a = getelementptr { i32, double, ptr }, ptr %all, i32 0, i32 2
  store ptr %a, ptr %to.a
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 1, ptr @f..omp_par, ptr %all)
  ret void
}

define internal void @f..omp_par(ptr %thread, ptr %zero, ptr %all) {
  %at.n = getelementptr { i32, double, ptr }, ptr %all, i32 0, i32 0
  %n = load i32, ptr %at.n
  %at.x = getelementptr { i32, double, ptr }, ptr %all, i32 0, i32 1
  %x = load double, ptr %at.x
  %at.a = getelementptr { i32, double, ptr }, ptr %all, i32 0, i32 2
  %a = load ptr, ptr %at.a
  %element = getelementptr double, ptr %a, i32 %n
  store double %x, ptr %element
  call void @__kmpc_barrier(ptr null, i32 0)
  ret void
}

declare void @__kmpc_fork_call(ptr, i32, ptr, ...)
declare void @__kmpc_barrier(ptr, i32)

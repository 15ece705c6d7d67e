; The private copy and the end of the reduction move into the teams, and @host calls the function that starts them.
; target: x86_64
target triple = "x86_64-pc-linux-gnu"

@.r.region_id = weak constant i8 0
@name = internal constant [2 x i8] c"r\00"
@entry = weak constant { i64, i16, i16, i32, ptr, ptr, i64, i64, ptr } { i64 0, i16 1, i16 1, i32 0, ptr @.r.region_id, ptr @name, i64 0, i64 0, ptr null }, section "llvm_offload_entries"

define void @host(ptr %sum) {
  call void @r(ptr %sum)
  ret void
}

define internal void @r(ptr %sum) {
outlined.body:
  %own = alloca i32
  store i32 0, ptr %own
  call void (ptr, i32, ptr, ...) @__kmpc_fork_teams(ptr null, i32 1, ptr @r..omp_par, ptr %own)
  %how = call i32 @__kmpc_reduce(ptr null, i32 0, i32 1, i64 8, ptr %own, ptr null, ptr null)
  ret void
}

define internal void @r..omp_par(ptr %thread, ptr %zero, ptr %own) {
  store i32 1, ptr %own
  ret void
}

declare void @__kmpc_fork_teams(ptr, i32, ptr, ...)
declare i32 @__kmpc_reduce(ptr, i32, i32, i64, ptr, ptr, ptr)

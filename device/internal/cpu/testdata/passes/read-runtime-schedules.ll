; target: x86_64
define void @loop() {
  call void @omp_set_schedule(i32 1, i32 4)
  call void @__kmpc_dispatch_init_4(ptr null, i32 0, i32 37, i32 0, i32 9, i32 1, i32 1)
  call void @__kmpc_dispatch_init_8(ptr null, i32 0, i32 69, i64 0, i64 9, i64 1, i64 1)
  ret void
}

declare void @omp_set_schedule(i32, i32)
declare void @__kmpc_dispatch_init_4(ptr, i32, i32, i32, i32, i32, i32)
declare void @__kmpc_dispatch_init_8(ptr, i32, i32, i64, i64, i64, i64)

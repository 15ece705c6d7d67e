; target: sm_90
; The kernel's context is in_main_thread (2), and the region's in_worker_region (32).
@generic = constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 0, i8 0, i8 1, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

define ptx_kernel void @kernel(ptr %launch) "offcc-mode"="generic" {
  %role = call i32 @__kmpc_target_init(ptr @generic, ptr %launch)
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @region, ptr null, ptr %launch, i64 1, i32 0)
  ret void
}

define internal void @region(ptr %gtid, ptr %bound, i64 %x) {
  %thread = call i32 @omp_get_thread_num()
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)
declare i32 @omp_get_thread_num()

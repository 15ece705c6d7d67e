; target: sm_90
; The region only reads %read, and so gets its value. It writes %written, which stays shared.
@generic = constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 1, i8 1, i8 1, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

define ptx_kernel void @kernel(ptr %launch) {
  %read = alloca i32
  %written = alloca i32
  %args = alloca [2 x ptr]
  %role = call i32 @__kmpc_target_init(ptr @generic, ptr %launch)
  store i32 7, ptr %read
  store ptr %read, ptr %args
  %second = getelementptr ptr, ptr %args, i32 1
  store ptr %written, ptr %second
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @region, ptr null, ptr %args, i64 2, i32 0)
  ret void
}

define internal void @region(ptr %gtid, ptr %bound, ptr nonnull %read, ptr %written) {
  %spill = alloca ptr
  store ptr %written, ptr %spill
  %value = load i32, ptr %read
  %to = load ptr, ptr %spill
  store i32 %value, ptr %to
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)

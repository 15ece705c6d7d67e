; target: sm_90
; Each kernel's name starts with its mode.
@spmd = constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 0, i8 0, i8 2, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }
@generic = constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 0, i8 0, i8 1, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

define ptx_kernel void @serial_with_no_region(ptr %launch) {
  %role = call i32 @__kmpc_target_init(ptr @spmd, ptr %launch)
  ret void
}

define ptx_kernel void @generic_as_written(ptr %launch) {
  %x = alloca i32
  %args = alloca [1 x ptr]
  %role = call i32 @__kmpc_target_init(ptr @generic, ptr %launch)
  store ptr %x, ptr %args
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @reader, ptr null, ptr %args, i64 1, i32 0)
  ret void
}

define ptx_kernel void @spmd_that_reads(ptr %launch) {
  %x = alloca i32
  %args = alloca [1 x ptr]
  %role = call i32 @__kmpc_target_init(ptr @spmd, ptr %launch)
  store ptr %x, ptr %args
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @reader, ptr null, ptr %args, i64 1, i32 0)
  ret void
}

define ptx_kernel void @generic_since_it_writes(ptr %launch) {
  %x = alloca i32
  %args = alloca [1 x ptr]
  %role = call i32 @__kmpc_target_init(ptr @spmd, ptr %launch)
  store ptr %x, ptr %args
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @writer, ptr null, ptr %args, i64 1, i32 0)
  ret void
}

define ptx_kernel void @spmd_that_writes_a_globalised_local(ptr %launch) {
  %x = alloca i32, !offcc.globalised !{}
  %args = alloca [1 x ptr]
  %role = call i32 @__kmpc_target_init(ptr @spmd, ptr %launch)
  store ptr %x, ptr %args
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @writer, ptr null, ptr %args, i64 1, i32 0)
  ret void
}

define ptx_kernel void @plain(ptr %launch) {
  ret void
}

define internal void @reader(ptr %gtid, ptr %bound, ptr %x) {
  %value = load i32, ptr %x
  ret void
}

define internal void @writer(ptr %gtid, ptr %bound, ptr %x) {
  store i32 1, ptr %x
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)

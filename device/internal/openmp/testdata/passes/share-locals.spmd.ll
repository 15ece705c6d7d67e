; target: sm_90
; The team has one %x, and the kernel is marked as needing barriers around its regions.
@spmd = constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 0, i8 0, i8 2, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

define ptx_kernel void @kernel(ptr %launch) "offcc-mode"="spmd" {
  %x = alloca i32, !offcc.globalised !{}
  %args = alloca [1 x ptr]
  %role = call i32 @__kmpc_target_init(ptr @spmd, ptr %launch)
  store ptr %x, ptr %args
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @writer, ptr null, ptr %args, i64 1, i32 0)
  ret void
}

define internal void @writer(ptr %gtid, ptr %bound, ptr %x) {
  store i32 1, ptr %x
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)

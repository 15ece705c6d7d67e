; target: sm_90
; One variable in shared memory can't serve two calls in progress, so this kernel is generic.
@spmd = constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 0, i8 0, i8 2, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

define ptx_kernel void @kernel(ptr %launch) {
  %role = call i32 @__kmpc_target_init(ptr @spmd, ptr %launch)
  call void @lead()
  ret void
}

define internal void @lead() {
  %x = alloca i32, !offcc.globalised !{}
  %args = alloca [1 x ptr]
  store ptr %x, ptr %args
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @writer, ptr null, ptr %args, i64 1, i32 0)
  call void @lead()
  ret void
}

define internal void @writer(ptr %gtid, ptr %bound, ptr %x) {
  store i32 1, ptr %x
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)

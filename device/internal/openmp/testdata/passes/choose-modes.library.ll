; target: sm_90
; The region writes the local through a descriptor, in Fortran's runtime, so the kernel is generic.
@spmd = constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 0, i8 0, i8 2, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

define ptx_kernel void @kernel(ptr %launch) {
  %x = alloca i32
  %args = alloca [1 x ptr]
  %role = call i32 @__kmpc_target_init(ptr @spmd, ptr %launch)
  store ptr %x, ptr %args
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @region, ptr null, ptr %args, i64 1, i32 0)
  ret void
}

define internal void @region(ptr %gtid, ptr %bound, ptr %x) {
  %descriptor = alloca { ptr, i64 }
  store ptr %x, ptr %descriptor
  call void @_FortranAAssign(ptr %descriptor, ptr null)
  ret void
}

declare void @_FortranAAssign(ptr, ptr)
declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)

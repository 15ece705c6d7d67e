; target: sm_90
; All threads call @lead if the pointer is to it. The leader alone calls any other function.
@generic = constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 1, i8 1, i8 1, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

@table = global ptr @lead

define ptx_kernel void @kernel(ptr %launch) {
  %role = call i32 @__kmpc_target_init(ptr @generic, ptr %launch)
  %chosen = load ptr, ptr @table
  call void %chosen()
  ret void
}

define internal void @lead() {
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @region, ptr null, ptr null, i64 0, i32 0)
  ret void
}

define internal void @region(ptr %gtid, ptr %bound) {
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)

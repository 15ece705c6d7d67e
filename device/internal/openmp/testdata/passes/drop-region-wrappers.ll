; target: sm_90
define ptx_kernel void @kernel() {
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @region, ptr @wrapper, ptr null, i64 0, i32 0)
  ret void
}

define internal void @wrapper() {
  call void @region(ptr null, ptr null)
  ret void
}

define internal void @region(ptr %gtid, ptr %bound) {
  ret void
}

declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)

; target: sm_90
; The launch could not be given a buffer of the right size.
define ptx_kernel void @kernel(ptr %launch) {
  %size = load i64, ptr %launch
  %last = call i32 @__kmpc_nvptx_teams_reduce_nowait_v2(ptr null, ptr null, i32 0, i64 %size)
  ret void
}

declare i32 @__kmpc_nvptx_teams_reduce_nowait_v2(ptr, ptr, i32, i64)

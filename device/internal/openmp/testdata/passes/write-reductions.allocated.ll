; A copy that is no local can't outlive its team, so that adds it under a lock.
; target: sm_90
%record = type { i64, i64 }

define ptx_kernel void @kernel(ptr %original) {
  %copy = load ptr, ptr %original
  %list = alloca [1 x ptr]
  store ptr %copy, ptr %list
  %chosen = call i32 @__kmpc_nvptx_teams_reduce_nowait_v2(ptr null, ptr null, i32 0, i64 8, ptr %list, ptr @shuffle, ptr null, ptr null, ptr null, ptr null, ptr null)
  %adds = icmp eq i32 %chosen, 1
  br i1 %adds, label %update, label %done

update:
  call void @add(ptr %original, ptr %copy)
  br label %done

done:
  ret void
}

define internal void @shuffle(ptr %list, i16 %lane, i16 %distance, i16 %algorithm) {
  call void @combine(ptr %list, ptr %list)
  ret void
}

define internal void @combine(ptr %into, ptr %from) {
  ret void
}

define internal void @add(ptr %into, ptr %from) {
  ret void
}

declare void @_ZN6recordD2Ev(ptr)
declare i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr, i64, ptr, ptr, ptr)
declare i32 @__kmpc_nvptx_teams_reduce_nowait_v2(ptr, ptr, i32, i64, ptr, ptr, ptr, ptr, ptr, ptr, ptr)

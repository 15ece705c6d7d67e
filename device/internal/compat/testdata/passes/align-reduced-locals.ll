; target: sm_90
; Each gets the alignment of the largest word that fits in it, in the helper too.
define void @region() {
  %three_floats = alloca [3 x float], align 4
  %three_shorts = alloca [3 x i16], align 2
  %byte = alloca i8, align 1
  %chosen = call i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr null, i64 8, ptr null, ptr @shuffle, ptr null)
  ret void
}

define void @shuffle() {
  %remote = alloca [3 x float], align 4
  ret void
}

declare i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr, i64, ptr, ptr, ptr)

; target: x86_64
; The constant's 35 becomes 33.
@.offload_maptypes = private constant [2 x i64] [i64 35, i64 35]
@fixed = constant i32 1
@changing = global i32 1

define void @launch() {
  %args = alloca { i32, i32, ptr, ptr, ptr, ptr }
  %bases = alloca [2 x ptr]
  %begins = alloca [2 x ptr]
  %base0 = getelementptr [2 x ptr], ptr %bases, i32 0, i32 0
  store ptr @fixed, ptr %base0
  %begin0 = getelementptr [2 x ptr], ptr %begins, i32 0, i32 0
  store ptr @fixed, ptr %begin0
  %base1 = getelementptr [2 x ptr], ptr %bases, i32 0, i32 1
  store ptr @changing, ptr %base1
  %begin1 = getelementptr [2 x ptr], ptr %begins, i32 0, i32 1
  store ptr @changing, ptr %begin1
  %to.bases = getelementptr i8, ptr %args, i64 8
  store ptr %bases, ptr %to.bases
  %to.begins = getelementptr i8, ptr %args, i64 16
  store ptr %begins, ptr %to.begins
  %to.types = getelementptr i8, ptr %args, i64 32
  store ptr @.offload_maptypes, ptr %to.types
  %failed = call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 1, i32 0, ptr null, ptr %args)
  ret void
}

declare i32 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)

; The first item is a value, and the second an address.
; target: x86_64
@.offload_maptypes = private constant [2 x i64] [i64 288, i64 288]

define void @launch(i32 %n, ptr %address) {
  %.casted = alloca ptr
  %.offload_baseptrs = alloca [2 x ptr]
  %record = alloca [5 x ptr]
  store i32 %n, ptr %.casted
  %value = load ptr, ptr %.casted
  %first = getelementptr [2 x ptr], ptr %.offload_baseptrs, i32 0, i32 0
  store ptr %value, ptr %first
  %second = getelementptr [2 x ptr], ptr %.offload_baseptrs, i32 0, i32 1
  store ptr %address, ptr %second
  %bases = getelementptr [5 x ptr], ptr %record, i32 0, i32 1
  store ptr %.offload_baseptrs, ptr %bases
  %begins = getelementptr [5 x ptr], ptr %record, i32 0, i32 2
  store ptr %.offload_baseptrs, ptr %begins
  %flags = getelementptr [5 x ptr], ptr %record, i32 0, i32 4
  store ptr @.offload_maptypes, ptr %flags
  %failed = call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 0, i32 0, ptr null, ptr %record)
  ret void
}

declare i32 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)

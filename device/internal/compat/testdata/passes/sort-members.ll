; target: x86_64
; The second pointer comes first.
%struct.S = type { i32, ptr, ptr }

@.region.region_id = weak constant i8 0
@.offload_maptypes = private constant [3 x i64] [i64 32, i64 281474976711171, i64 281474976711171]
@.offload_sizes = private constant [3 x i64] [i64 16, i64 8, i64 8]

define void @launch(ptr %s) {
  %args = alloca { i32, i32, ptr, ptr, ptr, ptr }
  %bases = alloca [3 x ptr]
  %begins = alloca [3 x ptr]
  %mappers = alloca [3 x ptr]
  %b = getelementptr %struct.S, ptr %s, i32 0, i32 2
  %a = getelementptr %struct.S, ptr %s, i32 0, i32 1
  %base0 = getelementptr [3 x ptr], ptr %bases, i32 0, i32 0
  store ptr %s, ptr %base0
  %begin0 = getelementptr [3 x ptr], ptr %begins, i32 0, i32 0
  store ptr %a, ptr %begin0
  %mapper0 = getelementptr [3 x ptr], ptr %mappers, i32 0, i32 0
  store ptr null, ptr %mapper0
  %base1 = getelementptr [3 x ptr], ptr %bases, i32 0, i32 1
  store ptr %s, ptr %base1
  %begin1 = getelementptr [3 x ptr], ptr %begins, i32 0, i32 1
  store ptr %b, ptr %begin1
  %mapper1 = getelementptr [3 x ptr], ptr %mappers, i32 0, i32 1
  store ptr null, ptr %mapper1
  %base2 = getelementptr [3 x ptr], ptr %bases, i32 0, i32 2
  store ptr %s, ptr %base2
  %begin2 = getelementptr [3 x ptr], ptr %begins, i32 0, i32 2
  store ptr %a, ptr %begin2
  %mapper2 = getelementptr [3 x ptr], ptr %mappers, i32 0, i32 2
  store ptr null, ptr %mapper2
  %field2 = getelementptr { i32, i32, ptr, ptr, ptr, ptr }, ptr %args, i32 0, i32 2
  store ptr %bases, ptr %field2
  %field3 = getelementptr { i32, i32, ptr, ptr, ptr, ptr }, ptr %args, i32 0, i32 3
  store ptr %begins, ptr %field3
  %field4 = getelementptr { i32, i32, ptr, ptr, ptr, ptr }, ptr %args, i32 0, i32 4
  store ptr @.offload_sizes, ptr %field4
  %field5 = getelementptr { i32, i32, ptr, ptr, ptr, ptr }, ptr %args, i32 0, i32 5
  store ptr @.offload_maptypes, ptr %field5
  call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 -1, i32 0, ptr @.region.region_id, ptr %args)
  ret void
}

declare i32 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)

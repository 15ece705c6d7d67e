; target: x86_64
; a[2:n:3]. The base becomes the first element, the size the 2 dimensions, and the lower bounds 0.
%struct.descriptor_dim = type { i64, i64, i64 }

define void @update(ptr %a, i64 %n, i64 %bytes) {
entry:
  %bases = alloca [1 x ptr]
  %begins = alloca [1 x ptr]
  %sizes = alloca [1 x i64]
  %dims = alloca [2 x %struct.descriptor_dim]
  %first = getelementptr i32, ptr %a, i64 2
  store ptr %a, ptr %bases
  store ptr %first, ptr %begins
  store i64 %bytes, ptr %sizes
  br label %later

later:
  store i64 2, ptr %dims
  %count = getelementptr [2 x %struct.descriptor_dim], ptr %dims, i64 0, i64 0, i32 1
  store i64 %n, ptr %count
  %element = getelementptr [2 x %struct.descriptor_dim], ptr %dims, i64 0, i64 1, i32 0
  store i64 0, ptr %element
  store ptr %dims, ptr %begins
  call void @__tgt_target_data_update_mapper(ptr %bases, ptr %begins, ptr %sizes)
  ret void
}

declare void @__tgt_target_data_update_mapper(ptr, ptr, ptr)

; Each call is carried out. The item gets the address and the size of %section.
; target: x86_64
target triple = "x86_64-pc-linux-gnu"

define void @swap(ptr %x, ptr %old, ptr %new, ptr %done) {
  call void @__offcc_swap(ptr %x, ptr %old, ptr %new, i32 2, ptr %done)
  call void @__offcc_set(ptr %x, i64 7, i32 2)
  ret void
}

define void @item(ptr %array, ptr %section) {
  %.offload_ptrs = alloca [1 x ptr]
  %.offload_sizes = alloca [1 x i64]
  %first = call i64 @__offcc_section_start(i64 2, ptr %section)
  %distance = sub i64 %first, 1
  %count = sub i64 5, %first
  %array_offset = getelementptr i8, ptr %array, i64 %distance
  store ptr %array_offset, ptr %.offload_ptrs
  store i64 %count, ptr %.offload_sizes
  ret void
}

define i64 @chunk() {
  %size = call i64 @__offcc_runtime_chunk(i64 64)
  ret i64 %size
}

declare void @__offcc_swap(ptr, ptr, ptr, i32, ptr)
declare void @__offcc_set(ptr, i64, i32)
declare i64 @__offcc_section_start(i64, ptr)
declare i64 @__offcc_runtime_chunk(i64)

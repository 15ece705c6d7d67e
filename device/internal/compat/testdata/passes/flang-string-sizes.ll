; The first size takes the length from the descriptor, and the second takes the one that came with the argument.
; target: x86_64
target triple = "x86_64-pc-linux-gnu"

define void @shaped(ptr %descriptor, i64 %count) {
  %.offload_ptrs = alloca [1 x ptr]
  %.offload_sizes = alloca [1 x i64]
  %field = getelementptr { ptr, i64, i32, i8, i8, i8, i8, [1 x [3 x i64]] }, ptr %descriptor, i32 0, i32 0
  %base = load ptr, ptr %field
  %size = mul i64 %count, 1
  %array_offset = getelementptr i8, ptr %base, i64 0
  store ptr %array_offset, ptr %.offload_ptrs
  store i64 %size, ptr %.offload_sizes
  ret void
}

define void @explicit({ ptr, i64 } %argument, i64 %count) {
  %.offload_ptrs = alloca [1 x ptr]
  %.offload_sizes = alloca [1 x i64]
  %base = extractvalue { ptr, i64 } %argument, 0
  %letters = mul i64 %count, 4294967296
  %size = mul i64 %letters, 1
  %array_offset = getelementptr i8, ptr %base, i64 0
  store ptr %array_offset, ptr %.offload_ptrs
  store i64 %size, ptr %.offload_sizes
  ret void
}

!llvm.ident = !{!0}
!0 = !{!"flang"}

; The size is not a number.
target triple = "x86_64-pc-linux-gnu"

%entry = type { i64, i16, i16, i32, ptr, ptr, i64, i64, ptr }

@id = weak constant i8 0
@region.name = private constant [7 x i8] c"region\00"
@region.entry = weak constant %entry { i64 0, i16 1, i16 1, i32 0, ptr @id, ptr @region.name, i64 ptrtoint (ptr @id to i64), i64 0, ptr null }, section "llvm_offload_entries"

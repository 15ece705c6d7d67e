target triple = "x86_64-pc-linux-gnu"

module asm "nop"

%entry = type { i64, i16, i16, i32, ptr, ptr, i64, i64, ptr }

@x = global i32 0
@x.name = private constant [2 x i8] c"x\00"
@x.entry = weak constant %entry { i64 0, i16 1, i16 1, i32 0, ptr @x, ptr @x.name, i64 4, i64 0, ptr null }, section "llvm_offload_entries"
@llvm.used = appending global [1 x ptr] [ptr @kept_for_host], section "llvm.metadata"

define internal void @kept_for_host() {
  ret void
}

define void @for_other_files() {
  ret void
}

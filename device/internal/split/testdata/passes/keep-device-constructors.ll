; Only @mapped has an entry.
target triple = "x86_64-pc-linux-gnu"

%entry = type { i64, i16, i16, i32, ptr, ptr, i64, i64, ptr }

@mapped = global i32 0
@other = global i32 0
@mapped.name = private constant [7 x i8] c"mapped\00"
@mapped.entry = weak constant %entry { i64 0, i16 1, i16 1, i32 0, ptr @mapped, ptr @mapped.name, i64 4, i64 0, ptr null }, section "llvm_offload_entries"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @__cxx_global_var_init.1, ptr null }]

define internal void @__cxx_global_var_init() {
  store i32 1, ptr @mapped
  ret void
}

define internal void @__cxx_global_var_init.1() {
  %value = load i32, ptr @mapped
  store i32 %value, ptr @other
  ret void
}

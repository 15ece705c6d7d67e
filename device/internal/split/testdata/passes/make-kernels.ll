; The launch of @wide has a thread_limit of 512, so its kernel has no limit of 256.
target triple = "x86_64-pc-linux-gnu"

%entry = type { i64, i16, i16, i32, ptr, ptr, i64, i64, ptr }

@usual.id = weak constant i8 0
@wide.id = weak constant i8 0
@usual.name = private constant [6 x i8] c"usual\00"
@usual.entry = weak constant %entry { i64 0, i16 1, i16 1, i32 0, ptr @usual.id, ptr @usual.name, i64 0, i64 0, ptr null }, section "llvm_offload_entries"
@wide.name = private constant [5 x i8] c"wide\00"
@wide.entry = weak constant %entry { i64 0, i16 1, i16 1, i32 0, ptr @wide.id, ptr @wide.name, i64 0, i64 0, ptr null }, section "llvm_offload_entries"

define internal void @usual(ptr noundef %x) {
  store i32 1, ptr %x
  ret void
}

define internal void @wide() {
  ret void
}

define void @main() {
  call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 0, i32 0, ptr @usual.id, ptr null)
  call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 0, i32 512, ptr @wide.id, ptr null)
  ret void
}

declare i32 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)

; @local takes its entry's name. Code reaches @linked through its pointer, and a kernel that uses @alias fails the link.
target triple = "x86_64-pc-linux-gnu"

%entry = type { i64, i16, i16, i32, ptr, ptr, i64, i64, ptr }

@local = internal global i32 0
@linked = global [2 x i32] zeroinitializer
@linked_decl_tgt_ref_ptr = weak global ptr @linked
@alias = global ptr @linked
@local_1234.name = private constant [11 x i8] c"local_1234\00"
@local_1234.entry = weak constant %entry { i64 0, i16 1, i16 1, i32 0, ptr @local, ptr @local_1234.name, i64 4, i64 0, ptr null }, section "llvm_offload_entries"
@linked_decl_tgt_ref_ptr.name = private constant [24 x i8] c"linked_decl_tgt_ref_ptr\00"
@linked_decl_tgt_ref_ptr.entry = weak constant %entry { i64 0, i16 1, i16 1, i32 1, ptr @linked_decl_tgt_ref_ptr, ptr @linked_decl_tgt_ref_ptr.name, i64 8, i64 0, ptr null }, section "llvm_offload_entries"

define void @f() {
  store i32 1, ptr getelementptr (i32, ptr @linked, i64 1)
  ret void
}

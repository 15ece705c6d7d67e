; target: x86_64
; Large initializers survive: numbers, which are not printed, and those with an address or a named type, which are.
%struct.S = type { i64, [32 x i64] }
@b_decl_tgt_ref_ptr = weak global ptr @numbers
@a_decl_tgt_ref_ptr = weak global ptr null
@numbers = global <{ [2 x i64], [32 x i64] }> <{ [2 x i64] [i64 1, i64 2], [32 x i64] zeroinitializer }>
@address = global { i64, [32 x i64] } { i64 ptrtoint (ptr @numbers to i64), [32 x i64] zeroinitializer }
@named = global %struct.S { i64 7, [32 x i64] zeroinitializer }
@0 = global { i64, [32 x i64] } { i64 9, [32 x i64] zeroinitializer }

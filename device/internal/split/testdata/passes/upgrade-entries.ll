; target: x86_64
; The variable's entry is rewritten. The constructor's (flag 2) goes, since the device link runs those.
target triple = "x86_64-pc-linux-gnu"

%old = type { ptr, ptr, i64, i32, i32 }

@x = global i32 0
@name = private constant [2 x i8] c"x\00"
@variable = weak constant %old { ptr @x, ptr @name, i64 4, i32 0, i32 0 }, section "omp_offloading_entries"
@constructor = weak constant %old { ptr @x, ptr @name, i64 0, i32 2, i32 0 }, section "omp_offloading_entries"

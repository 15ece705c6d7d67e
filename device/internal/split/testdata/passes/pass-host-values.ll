; The launch gains n as a third item.
; target: x86_64
target triple = "x86_64-pc-linux-gnu"

@.r.region_id = weak constant i8 0
@name = internal constant [2 x i8] c"r\00"
@entry = weak constant { i64, i16, i16, i32, ptr, ptr, i64, i64, ptr } { i64 0, i16 1, i16 1, i32 0, ptr @.r.region_id, ptr @name, i64 0, i64 0, ptr null }, section "llvm_offload_entries"
; A scalar by value, and an array.
@types = private constant [2 x i64] [i64 800, i64 35]

define void @host(i32 %n, ptr %t, ptr %a) {
  %record = alloca [13 x i64]
  %field = getelementptr i8, ptr %record, i64 32
  store ptr @types, ptr %field
  %failed = call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 0, i32 0, ptr @.r.region_id, ptr %record)
  call void @r(i32 %n, ptr %t, ptr %a)
  ret void
}

declare i32 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)

define internal void @r(i32 %n, ptr %t, ptr %a) {
outlined.body:
  ret void
}

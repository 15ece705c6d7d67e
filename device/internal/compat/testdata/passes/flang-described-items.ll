; target: x86_64
; Of an item with two members and one with none, only the second member is marked.
@.offload_maptypes = private constant [4 x i64] [i64 32, i64 281474976710659, i64 281474976710675, i64 35]
@.offload_maptypes.1 = private constant [1 x i64] [i64 1]

; Data with no parent gets its descriptor for a base.
define void @update() {
  %bases = alloca [1 x ptr]
  %shaped = alloca { ptr, i64, i32, i8, i8, i8, i8, [1 x [3 x i64]] }
  %data = load ptr, ptr %shaped
  %first = getelementptr [1 x ptr], ptr %bases, i32 0, i32 0
  store ptr %data, ptr %first
  call void @__tgt_target_data_update_mapper(ptr null, i64 -1, i32 1, ptr %bases, ptr null, ptr null, ptr @.offload_maptypes.1, ptr null, ptr null)
  ret void
}

declare void @__tgt_target_data_update_mapper(ptr, i64, i32, ptr, ptr, ptr, ptr, ptr, ptr)

!llvm.ident = !{!0}
!0 = !{!"flang version 22.1.8"}

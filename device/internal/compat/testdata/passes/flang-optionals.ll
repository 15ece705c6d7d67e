; target: x86_64
; A literal is left unmarked.
@.offload_maptypes = private constant [2 x i64] [i64 32, i64 800]
@.kernel.region_id = weak constant i8 0

; Only the copy of the dummy's descriptor is cleared. The pointer has a value of its own.
define void @host(ptr %dummy) {
  %bases = alloca [2 x ptr]
  %begins = alloca [2 x ptr]
  %record = alloca { i32, i32, ptr, ptr, ptr, ptr }
  %copy = alloca { ptr, i64, i32, i8, i8, i8, i8 }
  %pointer = alloca { ptr, i64, i32, i8, i8, i8, i8 }
  store { ptr, i64, i32, i8, i8, i8, i8 } { ptr null, i64 4, i32 1, i8 0, i8 0, i8 0, i8 0 }, ptr %pointer
  %address = ptrtoint ptr %dummy to i64
  %present = icmp ne i64 %address, 0
  br i1 %present, label %fill, label %launch

fill:
  call void @llvm.memcpy.p0.p0.i32(ptr %copy, ptr %dummy, i32 24, i1 false)
  call void @llvm.memcpy.p0.p0.i32(ptr %pointer, ptr %dummy, i32 24, i1 false)
  br label %launch

launch:
  %first = getelementptr [2 x ptr], ptr %bases, i32 0, i32 0
  store ptr %copy, ptr %first
  %basesField = getelementptr i8, ptr %record, i64 8
  store ptr %bases, ptr %basesField
  %beginsField = getelementptr i8, ptr %record, i64 16
  store ptr %begins, ptr %beginsField
  %flagsField = getelementptr i8, ptr %record, i64 32
  store ptr @.offload_maptypes, ptr %flagsField
  %status = call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 -1, i32 0, ptr @.kernel.region_id, ptr %record)
  ret void
}

define internal void @kernel(ptr %descriptor, ptr %value) {
  call void @use(ptr %descriptor, ptr %value)
  ret void
}

declare void @use(ptr, ptr)
declare i32 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)

!llvm.ident = !{!0}
!0 = !{!"flang version 22.1.8"}

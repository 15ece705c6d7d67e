; All four bytes of the string go into the slot.
; target: x86_64
target triple = "x86_64-pc-linux-gnu"

@.offload_sizes = private constant [1 x i64] [i64 4]

define void @host(ptr %text, ptr %record) {
  %.casted = alloca ptr
  %.offload_baseptrs = alloca [1 x ptr]
  %first = load i8, ptr %text
  store i8 %first, ptr %.casted
  %value = load ptr, ptr %.casted
  store ptr %value, ptr %.offload_baseptrs
  store ptr @.offload_sizes, ptr %record
  ret void
}

!llvm.ident = !{!0}
!0 = !{!"flang"}

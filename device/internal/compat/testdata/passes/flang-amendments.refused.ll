; A complex(8) is too wide.
; target: x86_64
target triple = "x86_64-pc-linux-gnu"

define void @swap(ptr %x, ptr %old, ptr %new, ptr %done) {
  call void @__offcc_swap(ptr %x, ptr %old, ptr %new, i32 16, ptr %done)
  ret void
}

declare void @__offcc_swap(ptr, ptr, ptr, i32, ptr)

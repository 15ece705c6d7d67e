; target: x86_64
; Only the call through a pointer is looked up.
define void @calls(ptr %function) {
  call void @calls(ptr %function)
  call void %function()
  ret void
}

; target: sm_75
; A GPU stops at another library's function.
define void @calls(ptr %function) {
  call void %function()
  ret void
}

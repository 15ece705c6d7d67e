; target: x86_64
; A registration whose arguments are not constant stays as it is.
@object = internal global i32 0

declare i32 @__cxa_atexit(ptr, ptr, ptr)
declare void @destroy(ptr)

define void @f(ptr %other) {
  call i32 @__cxa_atexit(ptr @destroy, ptr @object, ptr null)
  call i32 @__cxa_atexit(ptr @destroy, ptr %other, ptr null)
  ret void
}

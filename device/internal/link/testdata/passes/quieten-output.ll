; Only a call of the library's function whose result is unused changes.
declare i32 @printf(ptr, ...)

define i32 @puts(ptr %text) {
  ret i32 0
}

define i32 @f(ptr %format) {
  %ignored = call i32 (ptr, ...) @printf(ptr %format, i32 1)
  %used = call i32 (ptr, ...) @printf(ptr %format)
  %own = call i32 @puts(ptr %format)
  ret i32 %used
}

; Only a call of the library's function whose result is unused changes.
@plain = constant [4 x i8] c"%ld\00"
@wide = constant [4 x i8] c"%ls\00"

declare i32 @printf(ptr, ...)

define i32 @puts(ptr %text) {
  ret i32 0
}

define i32 @f(ptr %format) {
  %ignored = call i32 (ptr, ...) @printf(ptr %format, i32 1)
  %plain = call i32 (ptr, ...) @printf(ptr @plain, i64 1)
  %wide = call i32 (ptr, ...) @printf(ptr @wide, ptr null)
  %used = call i32 (ptr, ...) @printf(ptr %format)
  %own = call i32 @puts(ptr %format)
  ret i32 %used
}

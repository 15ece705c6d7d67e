; C calls a function with no prototype as variadic.
define i32 @caller() {
  %x = call i32 (i32, ...) @old(i32 1)
  ret i32 %x
}

define i32 @old(i32 %x) {
  ret i32 %x
}

target triple = "x86_64-pc-linux-gnu"

define i32 @kernel() "offcc-kernel" {
  ret i32 0
}

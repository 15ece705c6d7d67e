target triple = "x86_64-pc-linux-gnu"

define void @kernel() "offcc-kernel" {
  ret void
}

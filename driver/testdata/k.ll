define void @k() "offcc-kernel" {
  ret void
}

define void @fixed() {
  %cells = alloca i32, i32 8, addrspace(5)
  ret void
}

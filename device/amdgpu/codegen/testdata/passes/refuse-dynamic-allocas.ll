define void @sized(i32 %count) {
  %fixed = alloca i32, addrspace(5)
  %cells = alloca i32, i32 %count, addrspace(5)
  ret void
}

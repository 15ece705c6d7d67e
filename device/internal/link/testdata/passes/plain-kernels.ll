define void @fill(ptr addrspace(3) noalias %scratch) "offcc-kernel" {
  store i32 1, ptr addrspace(3) %scratch
  ret void
}

define void @helper(ptr addrspace(3) %scratch) {
  store i32 1, ptr addrspace(3) %scratch
  ret void
}

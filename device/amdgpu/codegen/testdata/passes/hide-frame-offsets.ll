; Only the address that is stepped back is hidden.
define void @frames(ptr %out) {
  %forwards = alloca [4 x i32], addrspace(5)
  %backwards = alloca [4 x i32], addrspace(5)
  %first = addrspacecast ptr addrspace(5) %forwards to ptr
  %after = getelementptr i8, ptr %first, i64 8
  store volatile ptr %after, ptr %out
  %second = addrspacecast ptr addrspace(5) %backwards to ptr
  %number = ptrtoint ptr %second to i64
  %before = add i64 %number, -8
  store volatile i64 %before, ptr %out
  ret void
}

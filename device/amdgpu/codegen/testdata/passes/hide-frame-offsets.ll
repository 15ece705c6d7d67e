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

; A variable may be negative.
define void @variable(ptr %out, i64 %i) {
  %local = alloca [4 x i32], addrspace(5)
  %start = addrspacecast ptr addrspace(5) %local to ptr
  %element = getelementptr i8, ptr %start, i64 %i
  store volatile ptr %element, ptr %out
  ret void
}

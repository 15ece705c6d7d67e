; %object leaves the stack, so make must build it in place: a copy would point to the wrong memory.
define void @f() {
  %object = alloca [40000 x i8], addrspace(5)
  call void @make(ptr addrspace(5) sret([40000 x i8]) %object)
  ret void
}

define void @make(ptr addrspace(5) sret([40000 x i8]) %result) {
  %this = addrspacecast ptr addrspace(5) %result to ptr
  store ptr %this, ptr %this
  ret void
}

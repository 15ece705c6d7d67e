; Nothing reads the copy at the end.
%struct.lasprivate.conditional = type { i32, i8 }

define void @f() {
  %copy = alloca %struct.lasprivate.conditional, addrspace(5)
  ret void
}

; make is given memory that may be anywhere, so it takes a generic pointer, in direct calls and others.
; read is only given an alloca, and stays.
@global = addrspace(1) global [9 x double] zeroinitializer

define void @make(ptr addrspace(5) sret([9 x double]) %result, double %x) {
  %second = getelementptr double, ptr addrspace(5) %result, i32 1
  store double %x, ptr addrspace(5) %second
  ret void
}

define void @read(ptr addrspace(5) byref([9 x double]) %value) {
  ret void
}

define void @caller(ptr %anywhere, ptr %function) {
  %own = alloca [9 x double], addrspace(5)
  %private = addrspacecast ptr %anywhere to ptr addrspace(5)
  call void @make(ptr addrspace(5) sret([9 x double]) %private, double 1.0)
  call void @make(ptr addrspace(5) sret([9 x double]) addrspacecast (ptr addrspace(1) @global to ptr addrspace(5)), double 2.0)
  call void %function(ptr addrspace(5) sret([9 x double]) %own, double 3.0)
  call void @read(ptr addrspace(5) byref([9 x double]) %own)
  ret void
}

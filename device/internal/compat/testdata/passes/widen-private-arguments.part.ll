@global = addrspace(1) global [9 x double] zeroinitializer

define void @caller(ptr %function, i32 %i) {
  %part = getelementptr double, ptr addrspace(5) addrspacecast (ptr addrspace(1) @global to ptr addrspace(5)), i32 %i
  call void %function(ptr addrspace(5) %part)
  ret void
}

; The lanes outside a variadic function may hold what it waits for.
define internal i32 @wait(ptr %flag, ...) {
entry:
  %list = alloca ptr, addrspace(5)
  %generic = addrspacecast ptr addrspace(5) %list to ptr
  call void @llvm.va_start.p0(ptr %generic)
  call void asm sideeffect "; offcc.yield", ""()
  %next = load ptr, ptr %generic
  %value = load i32, ptr %next
  ret i32 %value
}

define amdgpu_kernel void @kernel(ptr %flag) {
  %got = call i32 (ptr, ...) @wait(ptr %flag, i32 1, double 2.0)
  store i32 %got, ptr %flag
  ret void
}

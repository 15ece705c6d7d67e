; target: sm_75
; level: 2
define ptx_kernel void @kernel(ptr addrspace(1) %out) {
  store i32 42, ptr addrspace(1) %out
  ret void
}

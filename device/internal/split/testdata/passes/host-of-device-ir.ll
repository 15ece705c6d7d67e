; target: x86_64
target triple = "amdgcn-amd-amdhsa"

@total = addrspace(1) global i32 0

define amdgpu_kernel void @kernel() {
  ret void
}

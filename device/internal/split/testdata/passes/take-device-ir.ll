; The file is the target's own, and its variable is exported.
target triple = "amdgcn-amd-amdhsa"

@total = addrspace(1) global i32 0

define amdgpu_kernel void @kernel() {
  ret void
}

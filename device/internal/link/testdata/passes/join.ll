target triple = "amdgcn-amd-amdhsa"

@llvm.compiler.used = appending addrspace(1) global [1 x ptr] [ptr @kernel], section "llvm.metadata"

define amdgpu_kernel void @kernel() {
  call void @helper()
  ret void
}

declare void @helper()

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!1 = !{i32 7, !"openmp-device", i32 51}

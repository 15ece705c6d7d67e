define amdgpu_kernel void @one_wavefront(ptr %flag) "amdgpu-flat-work-group-size"="1,64" {
  %own = alloca i32, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %own
  %x = load atomic i32, ptr %flag monotonic, align 4
  store i32 %x, ptr %flag
  call void @llvm.amdgcn.s.barrier()
  ret void
}

define amdgpu_kernel void @two_wavefronts() "amdgpu-flat-work-group-size"="1,128" {
  call void @llvm.amdgcn.s.barrier()
  ret void
}

define amdgpu_kernel void @outer() {
  call void @inner()
  ret void
}

define amdgpu_kernel void @inner() {
  ret void
}

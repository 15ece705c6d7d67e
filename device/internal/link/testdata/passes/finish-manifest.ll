; before: describe-symbols
@__offcc_device_env = addrspace(1) global i32 0

define amdgpu_kernel void @prints() {
  call void @__offcc_output_reserve.1()
  ret void
}

define amdgpu_kernel void @recurses() {
  call void @__offcc_heap_allocate()
  ret void
}

define void @__offcc_output_reserve.1() {
  store i32 1, ptr addrspace(1) @__offcc_device_env
  ret void
}

define void @__offcc_heap_allocate() {
  call void @__offcc_heap_allocate()
  ret void
}

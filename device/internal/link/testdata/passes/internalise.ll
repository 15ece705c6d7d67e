@unused = addrspace(1) global i32 1
@alias = alias void (), ptr @helper

define weak_odr amdgpu_kernel void @kernel() {
  call void @alias()
  ret void
}

define void @helper() {
  ret void
}

define void @unreached() {
  ret void
}

define internal i32 @descend(i32 %n) {
entry:
  call void asm sideeffect "; offcc.yield", ""()
  %last = icmp eq i32 %n, 0
  br i1 %last, label %leaf, label %deeper
leaf:
  ret i32 1
deeper:
  %less = sub i32 %n, 1
  %below = call i32 @descend(i32 %less)
  %product = mul i32 %below, %n
  ret i32 %product
}

define amdgpu_kernel void @kernel(ptr %out, i32 %n) {
  %result = call i32 @descend(i32 %n)
  store i32 %result, ptr %out
  ret void
}

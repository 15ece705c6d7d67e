define internal void @wait(ptr %to) {
entry:
  indirectbr ptr %to, [label %waiting]
waiting:
  call void asm sideeffect "; offcc.yield", ""()
  ret void
}

define amdgpu_kernel void @kernel(ptr %to) {
  call void @wait(ptr %to)
  ret void
}

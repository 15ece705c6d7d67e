; A spin lock behind a pointer, and a barrier after it.
@take = addrspace(1) global ptr @spin

define internal void @spin(ptr %lock) {
entry:
  br label %again
again:
  %held = atomicrmw xchg ptr %lock, i32 1 acquire
  %free = icmp eq i32 %held, 0
  br i1 %free, label %taken, label %again
taken:
  ret void
}

define amdgpu_kernel void @kernel(ptr %lock) {
  %f = load ptr, ptr addrspace(1) @take
  call void %f(ptr %lock)
  store atomic i32 0, ptr %lock release, align 4
  call void @llvm.amdgcn.s.barrier()
  ret void
}

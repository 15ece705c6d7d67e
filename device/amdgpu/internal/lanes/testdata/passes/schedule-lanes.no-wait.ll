; These loops end whatever other threads do, or have no other thread, so they stay as they are.
define amdgpu_kernel void @counted(ptr %next, ptr %out, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %slot = atomicrmw add ptr %next, i32 1 monotonic
  store i32 %slot, ptr %out
  %j = add i32 %i, 1
  %more = icmp slt i32 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define amdgpu_kernel void @retried(ptr %p) {
entry:
  br label %loop
loop:
  %old = phi i32 [ 0, %entry ], [ %found, %loop ]
  %new = mul i32 %old, 3
  %pair = cmpxchg ptr %p, i32 %old, i32 %new monotonic monotonic
  %found = extractvalue { i32, i1 } %pair, 0
  %swapped = extractvalue { i32, i1 } %pair, 1
  br i1 %swapped, label %done, label %loop
done:
  ret void
}

define amdgpu_kernel void @alone() "amdgpu-flat-work-group-size"="1,1" {
  call void asm sideeffect "; offcc.yield", ""()
  ret void
}

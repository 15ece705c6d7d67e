; level: 2
; before: find-missing optimise
; The user is named though it is inlined, and what the optimiser removes is no error.
@counter = thread_local addrspace(1) global i32 0

define amdgpu_kernel void @kernel() {
  call void @helper(i1 false)
  store i32 1, ptr addrspace(1) @counter
  ret void
}

define internal void @helper(i1 %verbose) {
  call void @host_only()
  br i1 %verbose, label %log, label %done
log:
  call void @never_called()
  br label %done
done:
  ret void
}

declare void @host_only()
declare void @never_called()

; before: find-roots
; With no virtual call, even the table of a mapped class is not kept.
@_ZTV3Box = weak_odr addrspace(1) constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @area] }
@holder = addrspace(1) constant ptr addrspace(1) @_ZTV3Box

define amdgpu_kernel void @kernel(ptr %box) {
  %field = load ptr, ptr %box
  ret void
}

declare i32 @area(ptr)

!omp_offload.info = !{!0}
!0 = !{i32 1, !"holder", i32 32, i32 0}

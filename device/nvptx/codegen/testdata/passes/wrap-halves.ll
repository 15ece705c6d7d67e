; target: sm_75
@half = addrspace(1) global half 1.5
@brain = addrspace(1) global bfloat 1.5
@single = addrspace(1) global float 1.5
@elsewhere = external addrspace(1) global half

define half @read() {
  %x = load half, ptr addrspace(1) @half
  ret half %x
}

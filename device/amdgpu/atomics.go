package amdgpu

// BlockLimitAttr gives the least and the most threads of a kernel's block, as "1,256".
const BlockLimitAttr = "amdgpu-flat-work-group-size"

// AtomicsSection lists places in a code object, each as a signed 32-bit distance
// from its own entry. The next vector access after each, scratch aside, is atomic or volatile.
const AtomicsSection = "offcc_atomics"

; The host has the first statement too.
target triple = "amdgcn-amd-amdhsa"

@_ZTV5Clock = addrspace(1) constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @now] }

define i32 @now() {
  %ticks = call i32 asm "rdtsc", "=r"()
  call void asm "s_nop 0", ""()
  ret i32 %ticks
}

; target: sm_90
; Older compilers passed flags in place of an environment.
define ptx_kernel void @kernel(ptr %launch) {
  %role = call i32 @__kmpc_target_init(ptr null, i8 1, i1 true)
  ret void
}

declare i32 @__kmpc_target_init(ptr, i8, i1)

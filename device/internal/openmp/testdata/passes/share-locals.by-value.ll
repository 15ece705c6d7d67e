; target: sm_90
; A parameter passed by value is a local too. This one is published, so its copy is on the heap.
@spmd = constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 0, i8 0, i8 2, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }
@box = global ptr null

define ptx_kernel void @kernel(ptr %launch) "offcc-mode"="serial" {
  %role = call i32 @__kmpc_target_init(ptr @spmd, ptr %launch)
  call void @f(ptr byval([2 x i32]) %launch)
  ret void
}

define internal void @f(ptr byval([2 x i32]) %pair) {
  store atomic ptr %pair, ptr @box release, align 8
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)

; target: sm_90
; A generic kernel has a warp more than its limit. A spread loop has 256 threads for clang's default of 128.
@environment = constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 0, i8 0, i8 2, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

define ptx_kernel void @generic(ptr %launch) "offcc-mode"="generic" "nvvm.maxclusterrank"="4" {
  %role = call i32 @__kmpc_target_init(ptr @environment, ptr %launch)
  ret void
}

define ptx_kernel void @loop(ptr %launch) "offcc-mode"="spmd" "offcc-turns"="1" {
  %role = call i32 @__kmpc_target_init(ptr @environment, ptr %launch)
  ret void
}

define ptx_kernel void @serial(ptr %launch) "offcc-mode"="serial" {
  %role = call i32 @__kmpc_target_init(ptr @environment, ptr %launch)
  ret void
}

define ptx_kernel void @plain(ptr %launch) "nvvm.maxntid"="64" {
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)

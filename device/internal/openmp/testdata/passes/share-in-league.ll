; target: sm_90
%config = type { i8, i8, i8, i32, i32, i32, i32, i32, i32 }
@environment = constant { %config } { %config { i8 0, i8 0, i8 2, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

define ptx_kernel void @kernel(ptr %launch) {
  %counter = alloca i32
  %role = call i32 @__kmpc_target_init(ptr @environment, ptr %launch)
  call void @teams(ptr %counter)
  ret void
}

define void @teams(ptr "offcc-league"="4" %counter) {
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)

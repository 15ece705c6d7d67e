; target: sm_90
; %x goes to shared memory. %big is too large for it, and is allocated once the workers have left.
@generic = constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 0, i8 0, i8 1, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

define ptx_kernel void @kernel(ptr %launch) "offcc-mode"="generic" {
entry:
  %x = alloca i32
  %big = alloca [30000 x i8]
  %own = alloca i32
  %args = alloca [2 x ptr]
  %role = call i32 @__kmpc_target_init(ptr @generic, ptr %launch)
  %is_main = icmp eq i32 %role, -1
  br i1 %is_main, label %body, label %done

body:
  store i32 1, ptr %own
  store ptr %x, ptr %args
  %second = getelementptr ptr, ptr %args, i32 1
  store ptr %big, ptr %second
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @region, ptr null, ptr %args, i64 2, i32 0)
  ret void

done:
  ret void
}

define internal void @region(ptr %gtid, ptr %bound, ptr %x, ptr %big) {
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)

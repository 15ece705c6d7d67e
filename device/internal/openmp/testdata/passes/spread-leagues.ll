; target: sm_90
; The loop becomes league_cyclic (207), for launches that leave the number of teams open.
@generic = constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 1, i8 1, i8 1, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

define ptx_kernel void @kernel(ptr %launch, ptr %data) "offcc-mode"="serial" {
entry:
  %last = alloca i32
  %lower = alloca i32
  %upper = alloca i32
  %stride = alloca i32
  %counter = alloca i32
  %role = call i32 @__kmpc_target_init(ptr @generic, ptr %launch)
  call void @__kmpc_distribute_static_init_4(ptr null, i32 0, i32 92, ptr %last, ptr %lower, ptr %upper, ptr %stride, i32 1, i32 1)
  %first = load i32, ptr %lower
  store i32 %first, ptr %counter
  br label %body

body:
  store i32 1, ptr %data
  %old = load i32, ptr %counter
  %next = add i32 %old, 1
  store i32 %next, ptr %counter
  %end = load i32, ptr %upper
  %more = icmp sle i32 %next, %end
  br i1 %more, label %body, label %done

done:
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_distribute_static_init_4(ptr, i32, i32, ptr, ptr, ptr, ptr, i32, i32)

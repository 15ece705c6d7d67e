; The chunks of one distribute loop need no order. One time step must end before the next starts.
target triple = "x86_64-pc-linux-gnu"

define void @spmd_chunks(ptr %launch, ptr %mapped) "offcc-max-threads"="256" {
entry:
  %lower = alloca i32
  %upper = alloca i32
  %stride = alloca i32
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 91, ptr null, ptr %lower, ptr %upper, ptr %stride, i32 1, i32 1)
  br label %loop
loop:
  %from = load i32, ptr %lower
  %to = load i32, ptr %upper
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 2, ptr @region, i32 %from, i32 %to)
  %again = icmp eq ptr %mapped, null
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @generic_steps(ptr %launch, ptr %mapped) "offcc-max-threads"="256" {
entry:
  %lower = alloca i32
  %upper = alloca i32
  %stride = alloca i32
  br label %loop
loop:
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 92, ptr null, ptr %lower, ptr %upper, ptr %stride, i32 1, i32 1)
  %from = load i32, ptr %lower
  %to = load i32, ptr %upper
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 2, ptr @region, i32 %from, i32 %to)
  %again = icmp eq ptr %mapped, null
  br i1 %again, label %loop, label %done
done:
  ret void
}

define internal void @region(ptr %gtid, ptr %bound, i32 %from, i32 %to) {
  ret void
}

declare void @__kmpc_fork_call(ptr, i32, ptr, ...)
declare void @__kmpc_for_static_init_4(ptr, i32, i32, ptr, ptr, ptr, ptr, i32, i32)

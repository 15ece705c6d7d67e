; target: x86_64
; A worksharing loop reduces only into a shared variable.
@.__omp_offloading_1_2_f_l3.region_id = constant i8 0
@.offload_sizes = constant [2 x i64] [i64 4, i64 4]
@.offload_maptypes = constant [2 x i64] [i64 800, i64 288]

define void @f(ptr %arguments) {
  store ptr @.offload_sizes, ptr %arguments
  store ptr @.offload_maptypes, ptr %arguments
  %failed = call i32 @__tgt_target_kernel(ptr @.__omp_offloading_1_2_f_l3.region_id, ptr %arguments)
  call void @__omp_offloading_1_2_f_l3(i64 0, i64 0)
  ret void
}

define internal void @__omp_offloading_1_2_f_l3(i64 %implicit, i64 %named) {
  %implicit.addr = alloca i64
  %named.addr = alloca i64
  %implicit.casted = alloca i64
  store i64 %implicit, ptr %implicit.addr
  store i64 %named, ptr %named.addr
  %narrow = load i32, ptr %implicit.addr
  store i32 %narrow, ptr %implicit.casted
  %first = load i64, ptr %implicit.casted
  %second = load i64, ptr %named.addr
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 2, ptr @__omp_offloading_1_2_f_l3.omp_outlined, i64 %first, i64 %second)
  ret void
}

define internal void @__omp_offloading_1_2_f_l3.omp_outlined(ptr %global, ptr %bound, i64 %implicit, i64 %named) {
  %implicit.addr = alloca i64
  %named.addr = alloca i64
  store i64 %implicit, ptr %implicit.addr
  store i64 %named, ptr %named.addr
  %way = call i32 @__kmpc_reduce()
  switch i32 %way, label %done [ i32 2, label %atomic ]
atomic:
  %shared = atomicrmw add ptr %implicit.addr, i32 1 monotonic
  br label %done
done:
  %private = atomicrmw add ptr %named.addr, i32 1 monotonic
  ret void
}

declare i32 @__tgt_target_kernel(ptr, ptr)
declare void @__kmpc_fork_call(ptr, i32, ptr, ...)
declare i32 @__kmpc_reduce()

; On the CPU device, each thread adds its copy to the original under the lock.
; target: x86_64
target triple = "x86_64-pc-linux-gnu"

@lock = common global [8 x i32] zeroinitializer

define void @teams(ptr %sum) {
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 1, ptr @teams..omp_par, ptr %sum)
  ret void
}

define internal void @teams..omp_par(ptr %thread, ptr %zero, ptr %sum) {
omp.distribute.region:
  %own = alloca i32
  %list = alloca [1 x ptr]
  store i32 1, ptr %own
  br label %distribute.exit
distribute.exit:
  store ptr %own, ptr %list
  %way = call i32 @__kmpc_reduce(ptr null, i32 0, i32 1, i64 8, ptr %list, ptr @combine, ptr @lock)
  switch i32 %way, label %done [ i32 1, label %add
                                 i32 2, label %atomic ]
add:
  %old = load i32, ptr %sum
  %part = load i32, ptr %own
  %new = add i32 %old, %part
  store i32 %new, ptr %sum
  call void @__kmpc_end_reduce(ptr null, i32 0, ptr @lock)
  br label %done
atomic:
  unreachable
done:
  ret void
}

declare void @combine(ptr, ptr)
declare void @__kmpc_fork_call(ptr, i32, ptr, ...)
declare i32 @__kmpc_reduce(ptr, i32, i32, i64, ptr, ptr, ptr)
declare void @__kmpc_end_reduce(ptr, i32, ptr)

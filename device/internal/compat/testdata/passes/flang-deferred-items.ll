; target: x86_64
%privates = type { [1 x ptr], [1 x ptr], [1 x i64] }

declare ptr @__kmpc_omp_target_task_alloc(ptr, i32, i32, i64, i64, ptr, i64)
declare i32 @__kmpc_omp_task_with_deps(ptr, i32, ptr, i32, ptr, i32, ptr)
declare i32 @__kmpc_omp_task(ptr, i32, ptr)

define internal void @launch(ptr %bases, ptr %sizes, ptr %.offload_mappers) {
  ret void
}

define internal void @proxy(i32 %thread, ptr %task) {
  %bases = getelementptr %privates, ptr %task, i32 0, i32 0
  %mappers = getelementptr %privates, ptr %task, i32 0, i32 1
  %sizes = getelementptr %privates, ptr %task, i32 0, i32 2
  call void @launch(ptr %bases, ptr %mappers, ptr %sizes)
  ret void
}

define void @with_mappers() {
  %.offload_mappers = alloca [1 x ptr]
  %task = call ptr @__kmpc_omp_target_task_alloc(ptr null, i32 0, i32 0, i64 64, i64 0, ptr @proxy, i64 -1)
  %mappers = getelementptr %privates, ptr %task, i32 0, i32 1
  call void @llvm.memcpy.p0.p0.i64(ptr %mappers, ptr %.offload_mappers, i64 8, i1 false)
  %started = call i32 @__kmpc_omp_task(ptr null, i32 0, ptr %task)
  ret void
}

define void @with_a_local_descriptor(ptr %dependences) {
  %descriptor = alloca { ptr, i64, i32, i8, i8, i8, i8, [1 x [3 x i64]] }
  %.offload_baseptrs = alloca [1 x ptr]
  store ptr %descriptor, ptr %.offload_baseptrs
  %task = call ptr @__kmpc_omp_target_task_alloc(ptr null, i32 0, i32 0, i64 64, i64 0, ptr @proxy, i64 -1)
  call void @llvm.memcpy.p0.p0.i64(ptr %task, ptr %.offload_baseptrs, i64 8, i1 false)
  %started = call i32 @__kmpc_omp_task_with_deps(ptr null, i32 0, ptr %task, i32 1, ptr %dependences, i32 0, ptr null)
  ret void
}

!llvm.ident = !{!0}
!0 = !{!"flang version 22"}

; target: x86_64
declare ptr @__kmpc_omp_task_alloc(ptr, i32, i32, i64, i64, ptr)
declare void @__kmpc_taskloop(ptr, i32, ptr, i32, ptr, ptr, i64, i32, i32, i64, ptr)
declare void @body(i32, ptr)

define void @loop(i64 %step) {
  %arguments = alloca { i64, i64, i64 }
  %task = call ptr @__kmpc_omp_task_alloc(ptr null, i32 0, i32 1, i64 40, i64 24, ptr @body)
  %shared = load ptr, ptr %task
  call void @llvm.memcpy.p0.p0.i64(ptr %shared, ptr %arguments, i64 24, i1 false)
  %upper = getelementptr { i64, i64, i64 }, ptr %shared, i32 0, i32 1
  call void @__kmpc_taskloop(ptr null, i32 0, ptr %task, i32 1, ptr %shared, ptr %upper, i64 %step, i32 1, i32 0, i64 0, ptr null)
  ret void
}

!llvm.ident = !{!0}
!0 = !{!"flang version 22"}

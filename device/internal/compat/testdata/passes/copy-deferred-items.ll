; target: x86_64
; target nowait firstprivate(vla)
%struct..kmp_privates.t = type { i32, [1 x ptr], [1 x ptr], [1 x i64] }

@.offload_maptypes = private constant [1 x i64] [i64 161]

declare ptr @__kmpc_omp_target_task_alloc(ptr, i32, i32, i64, i64, ptr, i64)
declare void @launch(ptr)

define internal i32 @.omp_task_entry.(i32 %thread, ptr %task) {
  call void @launch(ptr @.offload_maptypes)
  ret i32 0
}

define ptr @.omp_task_privates_map.(ptr %privates) {
  %own = getelementptr %struct..kmp_privates.t, ptr %privates, i32 0, i32 0
  ret ptr %own
}

define void @defer(ptr %vla, i64 %length) {
  %bases = alloca [1 x ptr]
  %begins = alloca [1 x ptr]
  %sizes = alloca [1 x i64]
  %size = mul i64 %length, 4
  store ptr %vla, ptr %bases
  store ptr %vla, ptr %begins
  store i64 %size, ptr %sizes
  %task = call ptr @__kmpc_omp_target_task_alloc(ptr null, i32 0, i32 1, i64 64, i64 8, ptr @.omp_task_entry., i64 -1)
  %privates = getelementptr i8, ptr %task, i64 40
  %bytes = mul i64 %length, 4
  %own = getelementptr %struct..kmp_privates.t, ptr %privates, i32 0, i32 0
  call void @llvm.memcpy.p0.p0.i64(ptr %own, ptr %vla, i64 %bytes, i1 false)
  %own_bases = getelementptr %struct..kmp_privates.t, ptr %privates, i32 0, i32 1
  call void @llvm.memcpy.p0.p0.i64(ptr %own_bases, ptr %bases, i64 8, i1 false)
  %own_begins = getelementptr %struct..kmp_privates.t, ptr %privates, i32 0, i32 2
  call void @llvm.memcpy.p0.p0.i64(ptr %own_begins, ptr %begins, i64 8, i1 false)
  %own_sizes = getelementptr %struct..kmp_privates.t, ptr %privates, i32 0, i32 3
  call void @llvm.memcpy.p0.p0.i64(ptr %own_sizes, ptr %sizes, i64 8, i1 false)
  ret void
}

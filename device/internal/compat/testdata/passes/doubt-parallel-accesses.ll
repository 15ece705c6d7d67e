; target: x86_64
define void @scalar(ptr %data) {
  %sum = alloca i32
  %list = alloca [1 x ptr]
  %value = load i32, ptr %data, !llvm.access.group !0
  store i32 %value, ptr %sum, !llvm.access.group !0
  store ptr %sum, ptr %list
  call void @__kmpc_reduce(ptr %list)
  ret void
}

define void @array(i64 %i) {
  %bins = alloca [4 x i32]
  %bin = getelementptr i32, ptr %bins, i64 %i
  store i32 1, ptr %bin, !llvm.access.group !0
  ret void
}

define void @caller(i64 %i) {
  call void @array(i64 %i), !llvm.access.group !0
  ret void
}

define void @task() {
  %copy = call ptr @__kmpc_task_reduction_get_th_data()
  store i32 1, ptr %copy, !llvm.access.group !0
  ret void
}

define void @dynamic(ptr %own) {
  %more = call i32 @__kmpc_dispatch_next_4()
  store i32 1, ptr %own, !llvm.access.group !0
  ret void
}

declare ptr @__kmpc_task_reduction_get_th_data()
declare i32 @__kmpc_dispatch_next_4()
declare void @__kmpc_reduce(ptr)

!0 = distinct !{}

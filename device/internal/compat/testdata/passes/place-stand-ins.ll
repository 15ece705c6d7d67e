; target: x86_64
@g = global [2 x i64] zeroinitializer
@static = internal global [2 x i64] zeroinitializer

define void @locals() {
  %local = alloca [2 x i64]
  call void @llvm.lifetime.start.p0(ptr %local)
  call void @offcc.stand_in(ptr %local, ptr @g)
  store i64 1, ptr %local
  call void @llvm.lifetime.end.p0(ptr %local)
  %shared = call ptr @__kmpc_alloc_shared(i64 16)
  call void @offcc.stand_in(ptr %shared, ptr @g)
  store i64 2, ptr %shared
  call void @__kmpc_free_shared(ptr %shared, i64 16)
  call void @offcc.stand_in(ptr @static, ptr @g)
  store i64 3, ptr getelementptr (i8, ptr @static, i64 8)
  ret void
}

declare ptr @__kmpc_alloc_shared(i64)
declare void @__kmpc_free_shared(ptr, i64)
declare void @offcc.stand_in(ptr, ptr)

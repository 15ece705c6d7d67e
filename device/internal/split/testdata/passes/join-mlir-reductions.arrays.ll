; On a GPU, an array of a fixed size goes on the stack, and another's block changes hands.
; target: gfx90a
target triple = "x86_64-pc-linux-gnu"

%descriptor = type { ptr, i64 }

@lock = common global [8 x i32] zeroinitializer

define void @region(i64 %bytes) {
  %fixed = alloca %descriptor
  %sized = alloca %descriptor
  %to.fixed = alloca ptr
  %to.sized = alloca ptr
  %list = alloca [2 x ptr]
  store ptr %fixed, ptr %to.fixed
  store ptr %sized, ptr %to.sized
  %first = call ptr @malloc(i64 12)
  %of.first = insertvalue %descriptor { ptr null, i64 12 }, ptr %first, 0
  store %descriptor %of.first, ptr %fixed
  %second = call ptr @malloc(i64 %bytes)
  %of.second = insertvalue %descriptor zeroinitializer, ptr %second, 0
  store %descriptor %of.second, ptr %sized
  store ptr %to.fixed, ptr %list
  %item = getelementptr [2 x ptr], ptr %list, i64 0, i64 1
  store ptr %to.sized, ptr %item
  %way = call i32 @__kmpc_reduce(ptr null, i32 0, i32 2, i64 16, ptr %list, ptr @combine, ptr @lock)
  switch i32 %way, label %omp.reduction.cleanup [ i32 1, label %add
                                                  i32 2, label %atomic ]
add:
  call void @__kmpc_end_reduce(ptr null, i32 0, ptr @lock)
  br label %omp.reduction.cleanup
atomic:
  unreachable
omp.reduction.cleanup:
  %one = load ptr, ptr %to.fixed
  %one.block = load ptr, ptr %one
  call void @free(ptr %one.block)
  %other = load ptr, ptr %to.sized
  %other.block = load ptr, ptr %other
  call void @free(ptr %other.block)
  ret void
}

define internal void @combine(ptr %into, ptr %from) {
  call void @add(ptr %into, ptr %from)
  ret void
}

declare void @add(ptr, ptr)
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @__kmpc_reduce(ptr, i32, i32, i64, ptr, ptr, ptr)
declare void @__kmpc_end_reduce(ptr, i32, ptr)

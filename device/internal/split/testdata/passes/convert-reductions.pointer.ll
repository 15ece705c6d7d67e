; The variable may point into itself, so no thread is given another's bytes.
target triple = "x86_64-pc-linux-gnu"

define void @region(ptr %original) {
entry:
  %private = alloca { i32, ptr }
  %list = alloca [1 x ptr]
  store ptr %private, ptr %list
  %how = call i32 @__kmpc_reduce_nowait(ptr null, i32 0, i32 1, i64 8, ptr %list, ptr @combine, ptr null)
  switch i32 %how, label %done [ i32 1, label %update
                                 i32 2, label %atomically ]

update:
  store i32 1, ptr %original
  call void @__kmpc_end_reduce_nowait(ptr null, i32 0, ptr null)
  br label %done

atomically:
  br label %done

done:
  ret void
}

declare void @combine(ptr, ptr)
declare i32 @__kmpc_reduce_nowait(ptr, i32, i32, i64, ptr, ptr, ptr)
declare void @__kmpc_end_reduce_nowait(ptr, i32, ptr)

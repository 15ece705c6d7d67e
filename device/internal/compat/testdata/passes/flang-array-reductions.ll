; target: sm_90
; Every thread now runs the update, under a lock.
define void @region(ptr %list, ptr %original) {
entry:
  %chosen = call i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr null, i64 8, ptr %list, ptr @_omp_reduction_shuffle_and_reduce_func, ptr null)
  %test = icmp eq i32 %chosen, 1
  br i1 %test, label %update, label %done

update:
  store i32 1, ptr %original
  br label %done

done:
  ret void
}

define internal void @_omp_reduction_shuffle_and_reduce_func(ptr %list) {
  %descriptor = alloca { ptr, i64, i32, i8, i8, i8, i8, [1 x [3 x i64]] }
  ret void
}

declare i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr, i64, ptr, ptr, ptr)

; target: sm_90
; compare is called only by qsort, through a table. Its context is still the plain kernel's in_whole_region (8).
@table = global ptr @compare

define ptx_kernel void @kernel(ptr %launch) {
  %chosen = load ptr, ptr @table
  call void @qsort(ptr %launch, i64 2, i64 4, ptr %chosen)
  ret void
}

define internal i32 @compare(ptr %a, ptr %b) {
  %thread = call i32 @omp_get_thread_num()
  ret i32 %thread
}

declare void @qsort(ptr, i64, i64, ptr)
declare i32 @omp_get_thread_num()

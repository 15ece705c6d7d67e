declare i32 @__offcc_kernel_start.in_context(i32, ptr, ptr, ptr)
declare void @__offcc_parallel.in_context(i32, i32, i32, i32, i32, ptr, ptr, i64)
declare i32 @omp_get_thread_num.in_context(i32)

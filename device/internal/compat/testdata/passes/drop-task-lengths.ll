; Only the length goes, in both its forms. The program's own variable stays.
@reduction_size.a_9.artificial. = common thread_local global i64 0
@"reduction_size_b_9$artificial$$cache$" = common global ptr null
@reduction_size = thread_local global i64 0

define i64 @f(i64 %n) {
  store i64 %n, ptr @reduction_size.a_9.artificial.
  store i64 %n, ptr @reduction_size
  %cached = call ptr @__kmpc_threadprivate_cached(ptr null, i32 0, ptr null, i64 8, ptr @"reduction_size_b_9$artificial$$cache$")
  store i64 %n, ptr %cached
  %address = call ptr @llvm.threadlocal.address.p0(ptr @reduction_size.a_9.artificial.)
  %length = load i64, ptr %address
  ret i64 %length
}

declare ptr @__kmpc_threadprivate_cached(ptr, i32, ptr, i64, ptr)

; target: x86_64
@.__omp_offloading_1_2_f_l2.region_id = constant i8 0
@.offload_maptypes = constant [1 x i64] [i64 800]

define void @f() {
  %x = alloca i32
  %wide = alloca i64
  %bases = alloca [1 x ptr]
  %begins = alloca [1 x ptr]
  %record = alloca [13 x i64]
  %narrow = load i32, ptr %x
  store i32 %narrow, ptr %wide
  %value = load i64, ptr %wide
  %base = getelementptr [1 x ptr], ptr %bases, i32 0, i32 0
  store i64 %value, ptr %base
  %begin = getelementptr [1 x ptr], ptr %begins, i32 0, i32 0
  store i64 %value, ptr %begin
  %bases_field = getelementptr [13 x i64], ptr %record, i32 0, i32 1
  store ptr %bases, ptr %bases_field
  %begins_field = getelementptr [13 x i64], ptr %record, i32 0, i32 2
  store ptr %begins, ptr %begins_field
  %flags_field = getelementptr [13 x i64], ptr %record, i32 0, i32 4
  store ptr @.offload_maptypes, ptr %flags_field
  call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 1, i32 0, ptr @.__omp_offloading_1_2_f_l2.region_id, ptr %record)
  call void @__omp_offloading_1_2_f_l2(i64 %value)
  %result = load i32, ptr %x
  ret void
}

define void @__omp_offloading_1_2_f_l2(i64 %x) {
  %home = alloca i64
  %last = alloca i32
  %own = alloca i32
  store i64 %x, ptr %home
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 34, ptr %last)
  %flag = load i32, ptr %last
  %is_last = icmp ne i32 %flag, 0
  br i1 %is_last, label %copy, label %done
copy:
  %final = load i32, ptr %own
  store i32 %final, ptr %home
  br label %done
done:
  ret void
}

declare i32 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)
declare void @__kmpc_for_static_init_4(ptr, i32, i32, ptr)

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"openmp", i32 51}

; target: x86_64
; The launch maps @g, so the region's copy becomes @g.
@g = global i64 0
@.__omp_offloading_fe_1234_main_l3.region_id = constant i8 0

define internal void @__omp_offloading_fe_1234_main_l3(i64 %g) {
  %g.addr = alloca i64
  store i64 %g, ptr %g.addr
  store i64 5, ptr %g.addr
  ret void
}

define void @main(ptr %base, ptr %begin) {
  %value = load i64, ptr @g
  store ptr @g, ptr %base
  store ptr @g, ptr %begin
  %failed = call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 1, i32 0, ptr @.__omp_offloading_fe_1234_main_l3.region_id, ptr null)
  call void @__omp_offloading_fe_1234_main_l3(i64 %value)
  ret void
}

declare i32 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)

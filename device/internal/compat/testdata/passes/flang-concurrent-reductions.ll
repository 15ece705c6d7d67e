; target: x86_64
; The fourth item is reduced, and so gets mapped.
@name = private constant [21 x i8] c";a.f90;unknown;3;1;;\00"
@.offload_maptypes = private constant [4 x i64] [i64 800, i64 800, i64 800, i64 800]
@.offload_mapnames = private constant [4 x ptr] [ptr @name, ptr @name, ptr @name, ptr @name]
@.__omp_offloading_1_2_f_l3.region_id = weak constant i8 0

define void @f(ptr %bound, ptr %total, ptr %value) {
  %record = alloca [8 x ptr]
  %bases = alloca [4 x ptr]
  %begins = alloca [4 x ptr]
  %base = getelementptr [4 x ptr], ptr %bases, i32 0, i32 3
  store ptr %value, ptr %base
  %begin = getelementptr [4 x ptr], ptr %begins, i32 0, i32 3
  store ptr %value, ptr %begin
  %field1 = getelementptr [8 x ptr], ptr %record, i32 0, i32 1
  store ptr %bases, ptr %field1
  %field2 = getelementptr [8 x ptr], ptr %record, i32 0, i32 2
  store ptr %begins, ptr %field2
  %field4 = getelementptr [8 x ptr], ptr %record, i32 0, i32 4
  store ptr @.offload_maptypes, ptr %field4
  %field5 = getelementptr [8 x ptr], ptr %record, i32 0, i32 5
  store ptr @.offload_mapnames, ptr %field5
  call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 0, i32 0, ptr @.__omp_offloading_1_2_f_l3.region_id, ptr %record)
  call void @__omp_offloading_1_2_f_l3(ptr %bound, ptr %bound, ptr %bound, ptr %total)
  ret void
}

define internal void @__omp_offloading_1_2_f_l3(ptr %first, ptr %last, ptr %step, ptr %total) {
  %shared = alloca { ptr, ptr }
  %field = getelementptr { ptr, ptr }, ptr %shared, i32 0, i32 1
  store ptr %total, ptr %field
  call void (ptr, i32, ptr, ...) @__kmpc_fork_teams(ptr null, i32 1, ptr @teams, ptr %shared)
  ret void
}

define internal void @teams(ptr %thread, ptr %bound, ptr %shared) {
reduce.switch.nonatomic:
  %field = getelementptr { ptr, ptr }, ptr %shared, i32 0, i32 1
  %total = load ptr, ptr %field
  store i32 1, ptr %total
  ret void
}

declare i32 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)
declare void @__kmpc_fork_teams(ptr, i32, ptr, ...)

!omp_offload.info = !{!1}
!llvm.ident = !{!0}
!0 = !{!"flang version 22.1.8"}
!1 = !{i32 0, i32 1, i32 2, !"f", i32 3, i32 0, i32 0}

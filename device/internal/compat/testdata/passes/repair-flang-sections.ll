; target: x86_64
@name = private constant [25 x i8] c";a.f90;a(:,j,f(3));7;1;;\00"
@.offload_mapnames = private constant [1 x ptr] [ptr @name]

declare void @__tgt_target_data_update_mapper(ptr, ptr)

define void @update(ptr %descriptor, i64 %e1, i64 %l2, i64 %l3) {
  %.offload_ptrs = alloca [1 x ptr]
  %field = getelementptr { ptr, i64, i32, i8, i8, i8, i8, [3 x [3 x i64]] }, ptr %descriptor, i32 0, i32 0
  %base = load ptr, ptr %field
  %planes = mul i64 %l3, 1
  %columns = add i64 %planes, %l2
  %elements = mul i64 %columns, %e1
  %sum = add i64 %elements, 0
  %array_offset = getelementptr inbounds i32, ptr %base, i64 %sum
  %slot = getelementptr [1 x ptr], ptr %.offload_ptrs, i32 0, i32 0
  store ptr %array_offset, ptr %slot
  call void @__tgt_target_data_update_mapper(ptr %.offload_ptrs, ptr @.offload_mapnames)
  ret void
}

; target: x86_64
; The array is a(4,4,*), which has no descriptor.
@name = private constant [22 x i8] c";a.f90;a(:,2,3);7;1;;\00"
@.offload_mapnames = private constant [1 x ptr] [ptr @name]

declare void @__tgt_target_data_update_mapper(ptr, ptr)

define void @update(ptr %a) {
  %.offload_ptrs = alloca [1 x ptr]
  %array_offset = getelementptr inbounds i32, ptr %a, i64 12
  %slot = getelementptr [1 x ptr], ptr %.offload_ptrs, i32 0, i32 0
  store ptr %array_offset, ptr %slot
  call void @__tgt_target_data_update_mapper(ptr %.offload_ptrs, ptr @.offload_mapnames)
  ret void
}

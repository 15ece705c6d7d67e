; target: x86_64
; The optimiser has deleted the store of the first element's address.
%struct.descriptor_dim = type { i64, i64, i64 }

define void @update(ptr %a) {
  %bases = alloca [1 x ptr]
  %begins = alloca [1 x ptr]
  %dims = alloca [1 x %struct.descriptor_dim]
  store ptr %a, ptr %bases
  store i64 2, ptr %dims
  store ptr %dims, ptr %begins
  call void @__tgt_target_data_update_mapper(ptr %bases, ptr %begins, ptr null)
  ret void
}

declare void @__tgt_target_data_update_mapper(ptr, ptr, ptr)

; target: x86_64
; 45 becomes 33, and keeps its modifier. The other schedules stay.
define void @loops(i32 %chosen) {
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 45, ptr null, ptr null, ptr null, ptr null, i32 1, i32 5)
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 536870957, ptr null, ptr null, ptr null, ptr null, i32 1, i32 5)
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 34, ptr null, ptr null, ptr null, ptr null, i32 1, i32 1)
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 %chosen, ptr null, ptr null, ptr null, ptr null, i32 1, i32 1)
  ret void
}

declare void @__kmpc_for_static_init_4(ptr, i32, i32, ptr, ptr, ptr, ptr, i32, i32)

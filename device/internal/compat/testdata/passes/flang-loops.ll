; target: sm_75
; The first loop is ordered, and the second ends its region.
declare void @__kmpc_for_static_loop_4u(ptr, ptr, ptr, i32, i32, i32, i8)
declare void @__kmpc_parallel_60(ptr)
declare void @__kmpc_ordered(ptr, i32)

define void @kernel() {
  call void @__kmpc_parallel_60(ptr @region)
  ret void
}

define void @region() {
  call void @__kmpc_for_static_loop_4u(ptr null, ptr @region..omp_par, ptr null, i32 8, i32 4, i32 0, i8 0)
  call void @__kmpc_for_static_loop_4u(ptr null, ptr @plain, ptr null, i32 8, i32 4, i32 0, i8 0)
  br label %end
end:
  ret void
}

define void @region..omp_par() {
  call void @__kmpc_ordered(ptr null, i32 0)
  ret void
}

define void @plain() {
  ret void
}

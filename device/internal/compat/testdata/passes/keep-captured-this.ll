; target: x86_64
; Only the lambda that the region makes is given its `this`.
%class.anon = type { ptr }

define void @__omp_offloading_fe_1234_run_l3(ptr %mapped, ptr %private, ptr %this) {
  %copy = alloca %class.anon
  %made = alloca %class.anon
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %private, i64 8, i1 false)
  %in.mapped = getelementptr %class.anon, ptr %mapped, i32 0, i32 0
  store ptr %this, ptr %in.mapped
  %in.copy = getelementptr %class.anon, ptr %copy, i32 0, i32 0
  store ptr %this, ptr %in.copy
  %in.made = getelementptr %class.anon, ptr %made, i32 0, i32 0
  store ptr %this, ptr %in.made
  ret void
}

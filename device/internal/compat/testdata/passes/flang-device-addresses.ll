; target: x86_64
; use_device_addr of a fixed array and an assumed-shape one, and use_device_ptr, under an if clause.
@.offload_maptypes = private constant [3 x i64] [i64 64, i64 69, i64 64]

define void @f(i1 %go, ptr %fixed, ptr %c_ptr) {
  %bases = alloca [3 x ptr]
  %shaped = alloca { ptr, i64, i32, i8, i8, i8, i8, [1 x [3 x i64]] }
  %private = alloca ptr
  br i1 %go, label %omp_if.then, label %end
omp_if.then:
  %first = getelementptr [3 x ptr], ptr %bases, i32 0, i32 0
  store ptr %fixed, ptr %first
  %second = getelementptr [3 x ptr], ptr %bases, i32 0, i32 1
  store ptr %shaped, ptr %second
  %third = getelementptr [3 x ptr], ptr %bases, i32 0, i32 2
  store ptr %c_ptr, ptr %third
  call void @__tgt_target_data_begin_mapper(ptr null, i64 -1, i32 3, ptr %bases, ptr null, ptr null, ptr @.offload_maptypes, ptr null, ptr null)
  %value = load ptr, ptr %third
  store ptr %value, ptr %private
  %address = load ptr, ptr %first
  %descriptor = load ptr, ptr %second
  call void @use(ptr %address, ptr %descriptor, ptr %private)
  br label %end
end:
  ret void
}

declare void @use(ptr, ptr, ptr)
declare void @__tgt_target_data_begin_mapper(ptr, i64, i32, ptr, ptr, ptr, ptr, ptr, ptr)

!llvm.ident = !{!0}
!0 = !{!"flang version 22.1.8"}

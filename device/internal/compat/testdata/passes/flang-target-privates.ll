; target: x86_64
; The items are a mapped variable, an implicit one, a private one, and a private one of a derived type.
@named = private constant [15 x i8] c";a.f90;r;1;1;;\00"
@unnamed = private constant [21 x i8] c";a.f90;unknown;1;1;;\00"
@.offload_maptypes = private constant [4 x i64] [i64 34, i64 547, i64 33, i64 35]
@.offload_mapnames = private constant [4 x ptr] [ptr @named, ptr @unnamed, ptr @unnamed, ptr @unnamed]
@.kernel.region_id = weak constant i8 0
@_QFEXdtXtable = external constant i8

define void @f() {
  %record = alloca [8 x ptr]
  %flags = getelementptr [8 x ptr], ptr %record, i32 0, i32 4
  store ptr @.offload_maptypes, ptr %flags
  %names = getelementptr [8 x ptr], ptr %record, i32 0, i32 5
  store ptr @.offload_mapnames, ptr %names
  call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 -1, i32 0, ptr @.kernel.region_id, ptr %record)
  ret void
}

define internal void @kernel(i32 %bound, ptr %r, ptr %implicit, ptr %z, ptr %t) {
  %omp.private.alloc = alloca i64
  %typed = insertvalue { ptr, i64, i32, i8, i8, i8, i8, ptr } poison, ptr @_QFEXdtXtable, 7
  %descriptor = insertvalue { ptr, i64, i32, i8, i8, i8, i8, ptr } %typed, ptr %t, 0
  ret void
}

declare i32 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)

!llvm.ident = !{!0}
!0 = !{!"flang version 22.1.8"}

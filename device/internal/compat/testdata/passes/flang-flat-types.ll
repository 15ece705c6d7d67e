; target: x86_64
; Only the first mapper goes. The second is the program's own, and the third's type has a pointer.
define void @f(ptr %list) {
  store ptr @.omp_mapper.flat, ptr %list
  store ptr @.omp_mapper.declared, ptr %list
  store ptr @.omp_mapper.deep, ptr %list
  ret void
}

define internal void @.omp_mapper.flat(ptr %begin, i64 %count) {
  %end = getelementptr { i32 }, ptr %begin, i64 %count
  %parent = shl i64 %count, 48
  %flags = add i64 281474976711171, %parent
  ret void
}

define internal void @.omp_mapper.declared(ptr %begin, i64 %count) {
  %end = getelementptr { i32 }, ptr %begin, i64 %count
  %parent = shl i64 %count, 48
  %flags = add i64 281474976710659, %parent
  ret void
}

define internal void @.omp_mapper.deep(ptr %begin, i64 %count) {
  %end = getelementptr { [2 x { ptr }] }, ptr %begin, i64 %count
  %parent = shl i64 %count, 48
  %flags = add i64 281474976711171, %parent
  ret void
}

!llvm.ident = !{!0}
!0 = !{!"flang version 22.1.8"}

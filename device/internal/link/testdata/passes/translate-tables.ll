; target: x86_64
; before: find-roots pair-tables
; IR with no names: a virtual call, the place of a virtual base, and a call through a structure of C's.
@_ZTV3Box = weak_odr constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @area] }

define void @__omp_offloading_kernel(ptr %0, ptr %1) {
  %3 = load ptr, ptr %0
  %4 = getelementptr ptr, ptr %3, i64 0
  %5 = load ptr, ptr %4
  %6 = call i32 %5(ptr dereferenceable(8) %0)
  %7 = load ptr, ptr %0
  %8 = getelementptr i8, ptr %7, i64 -24
  %9 = load i64, ptr %8
  %10 = getelementptr i8, ptr %0, i64 %9
  %11 = load ptr, ptr %1
  %12 = load ptr, ptr %11
  call void %12(i32 %6)
  ret void
}

declare i32 @area(ptr)

; The second function is the user's own.
target triple = "x86_64-pc-linux-gnu"

define i32 @f() {
  %answer = call i32 @"omp_is_initial_device$ompvariant$S2$s6$Phost"()
  %own = call i32 @omp_is_initial_device_or_not()
  %sum = add i32 %answer, %own
  ret i32 %sum
}

define internal i32 @"omp_is_initial_device$ompvariant$S2$s6$Phost"() {
  ret i32 1
}

define i32 @omp_is_initial_device_or_not() {
  ret i32 1
}

; Only the first was chosen for being the host's, and has no answer of offcc's.
define i32 @"f$ompvariant$S2$s6$Phost"() {
  ret i32 1
}

define i32 @"g$ompvariant$S4$s12$Pllvm"() {
  ret i32 1
}

define i32 @"omp_is_initial_device$ompvariant$S2$s6$Phost"() {
  ret i32 0
}

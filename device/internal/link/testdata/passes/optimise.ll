; target: x86_64
; Even at level 0, a callback that the runtime is given is inlined.
define i32 @__omp_offloading_1_2_main_l3() {
  %x = call i32 @runtime(ptr @callback)
  ret i32 %x
}

define internal i32 @runtime(ptr %body) alwaysinline {
  %x = call i32 %body()
  ret i32 %x
}

define internal i32 @callback() alwaysinline {
  ret i32 42
}

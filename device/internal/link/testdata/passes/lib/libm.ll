define double @sin(double %x) {
  ret double %x
}

define float @__powisf2(float %x, i32 %n) {
  ret float %x
}

define i32 @finite(double %x) {
  ret i32 1
}

define float @cabsf([2 x i32] %z) {
  ret float 0.0
}

define float @cabsf.x86(<2 x float> %z) {
  ret float 1.0
}

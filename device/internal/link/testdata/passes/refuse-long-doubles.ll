define double @f(double %x) {
  %wide = fpext double %x to x86_fp80
  %square = fmul x86_fp80 %wide, %wide
  %result = fptrunc x86_fp80 %square to double
  ret double %result
}

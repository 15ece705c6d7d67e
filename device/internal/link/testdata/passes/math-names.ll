define double @caller(double %x, float %y) {
  %power = call float @__ocml_pown_f32(float %y, i32 3)
  %finite = call i32 @__ocml_isfinite_f64(double %x)
  %unknown = call double @__ocml_erfcinv_f64(double %x)
  %sin = call double @__ocml_sin_f64(double %x)
  ret double %sin
}

declare float @__ocml_pown_f32(float, i32)
declare i32 @__ocml_isfinite_f64(double)
declare double @__ocml_erfcinv_f64(double)
declare double @__ocml_sin_f64(double)

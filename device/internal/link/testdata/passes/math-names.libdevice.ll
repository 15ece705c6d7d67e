; target: sm_75
define double @caller(double %x, float %y) {
  %power = call float @__nv_powif(float %y, i32 3)
  %finite = call i32 @__nv_isfinited(double %x)
  %sin = call double @__nv_sin(double %x)
  ret double %sin
}

declare float @__nv_powif(float, i32)
declare i32 @__nv_isfinited(double)
declare double @__nv_sin(double)

; sqrt is exact and cos is not in the library, so both stay with libm.
define void @caller(double %x, float %y) {
  %sin = call double @sin(double %x)
  %erf = call float @erff(float %y)
  %sqrt = call double @sqrt(double %x)
  %cos = call double @cos(double %x)
  ret void
}

declare double @sin(double)
declare float @erff(float)
declare double @sqrt(double)
declare double @cos(double)

; target: gfx9-generic
define float @caller(float %y) {
  %erf = call float @erff(float %y)
  ret float %erf
}

declare float @erff(float)

define float @optimised(float %x, float %y) {
  %other = fsub float %y, %x
  %negated = fsub float 0.0, %other
  ret float %negated
}

define <2 x double> @unoptimised(<2 x double> %x, <2 x double> %y) noinline optnone {
  %difference = fsub <2 x double> %y, %x
  ret <2 x double> %difference
}

define <2 x float> @lanes(<2 x float> %x, float %y) {
  %none = fsub <2 x float> <float 1.0, float -0.0>, %x
  %minuend = insertelement <2 x float> <float poison, float 0.0>, float %y, i32 0
  %one = fsub <2 x float> %minuend, %none
  ret <2 x float> %one
}

define bfloat @brain(bfloat %x) {
  %negated = fsub bfloat 0.0, %x
  ret bfloat %negated
}

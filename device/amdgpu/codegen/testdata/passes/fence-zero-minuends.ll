define float @optimised(float %x, float %y) {
  %other = fsub float %y, %x
  %negated = fsub float 0.0, %other
  ret float %negated
}

define <2 x double> @unoptimised(<2 x double> %x, <2 x double> %y) noinline optnone {
  %difference = fsub <2 x double> %y, %x
  ret <2 x double> %difference
}

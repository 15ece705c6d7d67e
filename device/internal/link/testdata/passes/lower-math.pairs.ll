; target: sm_75
define { double, i32 } @exponent(double %x) {
  %pair = call { double, i32 } @llvm.frexp.f64.i32(double %x)
  ret { double, i32 } %pair
}

define { half, half } @narrow(half %x) {
  %pair = call { half, half } @llvm.modf.f16(half %x)
  ret { half, half } %pair
}

define { <2 x float>, <2 x float> } @vector(<2 x float> %x) {
  %pair = call { <2 x float>, <2 x float> } @llvm.sincos.v2f32(<2 x float> %x)
  ret { <2 x float>, <2 x float> } %pair
}

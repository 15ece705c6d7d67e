define void @scalars(double %d, float %f, half %h, i32 %n, ptr %out) {
  %sin = call double @llvm.sin.f64(double %d)
  %exp = call half @llvm.exp.f16(half %h)
  %round = call i32 @llvm.lround.i32.f32(float %f)
  %power = call float @llvm.powi.f32.i32(float %f, i32 %n)
  %square = call float @llvm.powi.f32.i32(float %f, i32 2)
  %scaled = call float @llvm.ldexp.f32.i32(float %f, i32 %n)
  %rest = frem double %d, %sin
  ret void
}

define <2 x float> @vector(<2 x float> %x) {
  %log = call <2 x float> @llvm.log.v2f32(<2 x float> %x)
  ret <2 x float> %log
}

@__oclc_ISA_version = external addrspace(4) constant i32
@__oclc_wavefrontsize64 = external addrspace(4) constant i8

define double @__ocml_sin_f64(double %x) {
  ret double %x
}

define float @__ocml_erf_f32(float %x) {
  %isa = load i32, ptr addrspace(4) @__oclc_ISA_version
  %wide = load i8, ptr addrspace(4) @__oclc_wavefrontsize64
  ret float %x
}

define double @__ocml_sqrt_f64(double %x) {
  ret double %x
}

; The sum is left for refuse-long-doubles.
declare i32 @printf(ptr, ...)

define void @f(ptr %p, float %x) {
  %loaded = load x86_fp80, ptr %p, align 16
  %widened = fpext float %x to x86_fp80
  call i32 (ptr, ...) @printf(ptr %p, x86_fp80 0xK3FFFC000000000000000, x86_fp80 %widened)
  store x86_fp80 %loaded, ptr %p, align 16
  %sum = fadd x86_fp80 %loaded, %loaded
  store x86_fp80 %sum, ptr %p, align 16
  ret void
}

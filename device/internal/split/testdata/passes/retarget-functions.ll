target triple = "x86_64-pc-linux-gnu"

define void @f(ptr byval({ i64, i64 }) align 8 %pair, ptr %wide) uwtable "target-cpu"="x86-64" {
  call void asm sideeffect "", "~{memory}"()
  call void asm sideeffect "pause", ""()
  store x86_fp80 0xK3FFF8000000000000000, ptr %wide
  call void @f(ptr byval({ i64, i64 }) %pair, ptr %wide)
  ret void
}

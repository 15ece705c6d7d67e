define void @tied() nounwind "target-cpu"="gfx900" "target-features"="+wavefrontsize64" {
  ret void
}

; target: x86_64
declare void @elsewhere_()
declare double @llvm.sqrt.f64(double)

define void @may_wait_(ptr noalias %x) {
  call void @elsewhere_()
  ret void
}

define void @flushes_(ptr noalias %x) {
  fence seq_cst
  ret void
}

define void @only_computes_(ptr noalias %x) {
  %root = call double @llvm.sqrt.f64(double 2.0)
  store double %root, ptr %x
  ret void
}

!llvm.ident = !{!0}
!0 = !{!"flang version 22"}

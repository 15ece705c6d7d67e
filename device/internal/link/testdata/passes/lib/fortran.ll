define i1 @_FortranAIsContiguous(ptr %descriptor) {
  ret i1 true
}

define void @f(ptr %counter) {
  call void @teams(ptr %counter)
  ret void
}

define void @teams(ptr "offcc-league"="4" %counter) {
  ret void
}

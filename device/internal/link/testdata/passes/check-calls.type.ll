define void @caller() {
  call void @takes_pair(i64 1)
  ret void
}

define void @takes_pair(i32 %x, i32 %y) {
  ret void
}

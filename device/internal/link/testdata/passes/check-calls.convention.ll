define void @caller() {
  call void @fast()
  ret void
}

define fastcc void @fast() {
  ret void
}

define i64 @wide(i64 %x, i64 %y, i32 %z) {
  %narrow = or i32 %z, %z
  %known = or i64 %x, 255
  %both = or i64 %known, %y
  ret i64 %both
}

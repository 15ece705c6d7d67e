define i64 @wide(i64 %x, i64 %y, i32 %z) {
  %narrow = or i32 %z, %z
  %known = or i64 %x, 255
  %both = or i64 %x, %y
  ret i64 %both
}

define <2 x i48> @padded(<2 x i48> %x, <2 x i48> %y, <64 x i1> %mask) {
  %conditions = or <64 x i1> %mask, %mask
  %both = or <2 x i48> %x, %y
  ret <2 x i48> %both
}

; The upper word of %mask is all ones, which the back end sees only after it has selected both blocks.
define i64 @later(i32 %x, ptr %cell) {
entry:
  %wide = zext i32 %x to i64
  %mask = xor i64 %wide, -1
  br label %next
next:
  %loaded = load i64, ptr %cell
  %both = or i64 %loaded, %mask
  ret i64 %both
}

define i64 @side_by_side(i64 %x, i32 %y) {
  %inverse = xor i64 %x, -1
  %high = shl i64 %inverse, 32
  %low = zext i32 %y to i64
  %both = or i64 %low, %high
  ret i64 %both
}

define <2 x i8> @narrow(<2 x i8> %x, <2 x i8> %y, i32 %z) {
  %inverse = xor i32 %z, -1
  %shifted = shl i32 %inverse, 8
  %word = or i32 %shifted, %inverse
  %mask = xor <2 x i8> %x, <i8 -1, i8 -1>
  %both = or <2 x i8> %mask, %y
  ret <2 x i8> %both
}

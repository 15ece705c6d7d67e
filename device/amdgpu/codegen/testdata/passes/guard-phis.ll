define i32 @choose(i1 %low, i64 %x) {
entry:
  br i1 %low, label %computes, label %constant
computes:
  %half = trunc i64 %x to i32
  br label %done
constant:
  br label %done
done:
  %result = phi i32 [ %half, %computes ], [ 0, %constant ]
  ret i32 %result
}

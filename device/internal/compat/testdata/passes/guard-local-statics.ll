; target: sm_90
@_ZZ1fvE1x = internal global i32 0
@_ZGVZ1fvE1x = internal global i8 0, align 1

define i32 @_Z1fv(i32 %first) {
entry:
  %ready = load i8, ptr @_ZGVZ1fvE1x
  %clear = icmp eq i8 %ready, 0
  br i1 %clear, label %init, label %end
init:
  store i32 %first, ptr @_ZZ1fvE1x
  store i8 1, ptr @_ZGVZ1fvE1x
  br label %end
end:
  %x = load i32, ptr @_ZZ1fvE1x
  ret i32 %x
}

; target: sm_90
; %temporary leaves the loop. %byte may be C's alloca(1), and stays.
define void @f(i1 %again) {
entry:
  br label %loop

loop:
  %temporary = alloca double, i64 1
  %byte = alloca i8, i64 1
  call void @use(ptr %temporary, ptr %byte)
  br i1 %again, label %loop, label %done

done:
  ret void
}

declare void @use(ptr, ptr)

!llvm.ident = !{!0}
!0 = !{!"flang version 1"}

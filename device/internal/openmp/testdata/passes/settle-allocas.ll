; target: sm_90
; %late and %scratch move. Another turn may still use %node and %chained, and %varying has no fixed size.
define void @f(i1 %again, i64 %n, ptr %list) {
entry:
  br label %loop

loop:
  %previous = phi ptr [ null, %entry ], [ %chained, %loop ]
  %scratch = alloca i32
  %node = alloca i32
  %chained = alloca i32
  store i32 1, ptr %scratch
  store ptr %node, ptr %list
  store i32 2, ptr %previous
  br i1 %again, label %loop, label %done

done:
  %late = alloca i32, i64 4
  %varying = alloca i32, i64 %n
  store ptr %late, ptr %list
  ret void
}

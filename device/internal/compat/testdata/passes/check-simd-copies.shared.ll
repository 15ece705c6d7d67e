; The reduction starts by clearing the original.
; target: sm_90
define void @f() {
  %counter = alloca i32
  %copy = alloca i32
  %original = call ptr @__kmpc_alloc_shared(i64 4)
  store i32 5, ptr %original
  store i32 0, ptr %counter
  store i32 0, ptr %original
  br label %test

test:
  %i = load i32, ptr %counter
  %more = icmp slt i32 %i, 8
  br i1 %more, label %body, label %done

body:
  %next = add i32 %i, 1
  store i32 %next, ptr %counter
  br label %test, !llvm.loop !0

done:
  ret void
}

declare ptr @__kmpc_alloc_shared(i64)

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}

target triple = "x86_64-pc-linux-gnu"

define void @f() noinline optnone personality ptr @personality {
entry:
  invoke void @g() to label %next unwind label %cleanup

next:
  ret void

cleanup:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

declare void @g()
declare i32 @personality(...)

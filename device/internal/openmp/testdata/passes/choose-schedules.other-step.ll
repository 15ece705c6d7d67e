; target: sm_90
; A counter that changes in another way keeps its blocks (34).
@generic = constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 1, i8 1, i8 1, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

define void @doubles() {
entry:
  %last = alloca i32
  %lower = alloca i32
  %upper = alloca i32
  %stride = alloca i32
  %counter = alloca i32
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 206, ptr %last, ptr %lower, ptr %upper, ptr %stride, i32 1, i32 1)
  %first = load i32, ptr %lower
  store i32 %first, ptr %counter
  br label %body

body:
  store i32 2, ptr %counter
  %old = load i32, ptr %counter
  %next = add i32 %old, 1
  store i32 %next, ptr %counter
  %end = load i32, ptr %upper
  %more = icmp sle i32 %next, %end
  br i1 %more, label %body, label %done

done:
  ret void
}

declare void @__kmpc_for_static_init_4(ptr, i32, i32, ptr, ptr, ptr, ptr, i32, i32)

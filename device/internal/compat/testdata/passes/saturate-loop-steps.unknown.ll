; target: sm_90
; Other functions may read this stride.
define i32 @loop(i32 %counter, ptr %stride) {
  call void @__kmpc_for_static_init_4u(ptr null, i32 0, i32 33, ptr null, ptr null, ptr null, ptr %stride, i32 1, i32 1)
  %step = load i32, ptr %stride
  %next = add i32 %counter, %step
  ret i32 %next
}

declare void @__kmpc_for_static_init_4u(ptr, i32, i32, ptr, ptr, ptr, ptr, i32, i32)

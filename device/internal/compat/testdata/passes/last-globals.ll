; target: x86_64
@g = global i32 0

define void @loop() {
  %last = alloca i32
  %private = alloca i32
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 34, ptr %last)
  store i32 1, ptr @g
  %flag = load i32, ptr %last
  %is_last = icmp ne i32 %flag, 0
  br i1 %is_last, label %copy, label %done
copy:
  %value = load i32, ptr %private
  store i32 %value, ptr @g
  br label %done
done:
  ret void
}

declare void @__kmpc_for_static_init_4(ptr, i32, i32, ptr)

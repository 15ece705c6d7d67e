; target: x86_64
declare void @__atomic_load(i64, ptr, ptr, i32)
declare i1 @__atomic_compare_exchange(i64, ptr, ptr, ptr, i32, i32)

define void @update(ptr %z) {
  %old = alloca { double, double }
  %new = alloca { double, double }
  call void @__atomic_load(i64 8, ptr %z, ptr %old, i32 0)
  %swapped = call i1 @__atomic_compare_exchange(i64 8, ptr %z, ptr %old, ptr %new, i32 2, i32 2)
  ret void
}

!llvm.ident = !{!0}
!0 = !{!"flang version 22"}

; target: x86_64
declare ptr @malloc(i64)
declare void @_FortranAAssign(ptr, ptr)

define void @set_by_the_runtime(ptr %original, i64 %i) {
  %copy = alloca { ptr }
  %first = alloca float
  %scalar = alloca { ptr }
  %block = call ptr @malloc(i64 40)
  %made = insertvalue { ptr } undef, ptr %block, 0
  store { ptr } %made, ptr %copy
  store float 1.0, ptr %first
  %described = insertvalue { ptr } undef, ptr %first, 0
  store { ptr } %described, ptr %scalar
  call void @_FortranAAssign(ptr %copy, ptr %scalar)
  br label %omp.reduction.nonatomic.body

omp.reduction.nonatomic.body:
  %base = load ptr, ptr %copy
  %to = getelementptr float, ptr %original, i64 %i
  %from = getelementptr float, ptr %base, i64 %i
  %x = load float, ptr %to
  %y = load float, ptr %from
  %product = fmul float %x, %y
  store float %product, ptr %to
  ret void
}

define void @set_in_place(ptr %original) {
  %block = call ptr @malloc(i64 4)
  store i32 -1, ptr %block
  store i32 7, ptr %block
  br label %omp.reduction.nonatomic.body

omp.reduction.nonatomic.body:
  %x = load i32, ptr %original
  %y = load i32, ptr %block
  %both = and i32 %x, %y
  store i32 %both, ptr %original
  ret void
}

!llvm.ident = !{!0}
!0 = !{!"flang version 22"}

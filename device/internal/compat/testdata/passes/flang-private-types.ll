; target: x86_64
; The copies of a type with a descriptor, and of an array of a derived type, are initialised. A number's is not.
%table = type { [2 x { ptr, i64, i32, i8, i8, i8, i8 }] }

define void @f(i64 %bytes) {
omp.private.init:
  %temporary = alloca { ptr, i64, i32, i8, i8, i8, i8, [1 x [3 x i64]], ptr, [1 x i64] }
  %omp.private.alloc = alloca %table
  %omp.private.alloc1 = alloca i32
  %omp.private.alloc2 = alloca { ptr, i64, i32, i8, i8, i8, i8, [1 x [3 x i64]], ptr, [1 x i64] }
  %block = call ptr @malloc(i64 %bytes)
  %array = insertvalue { ptr, i64, i32, i8, i8, i8, i8, [1 x [3 x i64]], ptr, [1 x i64] } poison, ptr %block, 0
  store { ptr, i64, i32, i8, i8, i8, i8, [1 x [3 x i64]], ptr, [1 x i64] } %array, ptr %temporary
  call void @llvm.memcpy.p0.p0.i32(ptr %omp.private.alloc2, ptr %temporary, i32 64, i1 false)
  %scalar = insertvalue { ptr, i64, i32, i8, i8, i8, i8, ptr } zeroinitializer, ptr %omp.private.alloc, 0
  ret void
}

declare ptr @malloc(i64)

!llvm.ident = !{!0}
!0 = !{!"flang version 22.1.8"}

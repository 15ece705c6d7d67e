; Only @negate is indirect. Its direct call, its holder, the virtual table and the library's argument keep the device's address.
@holder = weak_odr constant ptr @negate
@table = addrspace(4) constant [2 x { i32, ptr }] [{ i32, ptr } { i32 1, ptr @plain }, { i32, ptr } { i32 2, ptr @negate }]
@_ZTV1C = constant [1 x ptr] [ptr @negate]

declare void @library(ptr)

define void @negate() {
  ret void
}

define void @plain() {
  ret void
}

define i1 @uses(ptr %captured, ptr %member) {
  call void @negate()
  call void @library(ptr @negate)
  store { i64, i64 } { i64 ptrtoint (ptr @negate to i64), i64 0 }, ptr %member
  %same = icmp eq ptr %captured, @negate
  ret i1 %same
}

!omp_offload.info = !{!0}
!0 = !{i32 1, !"holder", i32 8, i32 0}

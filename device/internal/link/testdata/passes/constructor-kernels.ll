; target: x86_64
; The lowest priority is constructed first and destroyed last. An alias counts, and so do unread parameters.
@llvm.global_ctors = appending global [4 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 300, ptr @alias, ptr null },
  { i32, ptr, ptr } { i32 200, ptr @ignores, ptr null },
  { i32, ptr, ptr } { i32 100, ptr @first, ptr null },
  { i32, ptr, ptr } zeroinitializer]
@llvm.global_dtors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 100, ptr @first, ptr null },
  { i32, ptr, ptr } { i32 300, ptr @last, ptr null }]

@alias = alias void (), ptr @last

declare void @first()

define void @last() {
  ret void
}

define void @ignores(i32 %argc) {
  %argc.addr = alloca i32
  store i32 %argc, ptr %argc.addr
  ret void
}

@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 100, ptr @setup, ptr null }]
@count = global i32 0

define void @setup(i32 %argc) {
  store i32 %argc, ptr @count
  ret void
}

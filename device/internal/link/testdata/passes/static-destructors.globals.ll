; target: x86_64
; before: constructor-kernels
@object = internal global i32 0
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @construct_global, ptr null }]
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @destroy_global, ptr null }]

declare i32 @__cxa_atexit(ptr, ptr, ptr)
declare void @destroy(ptr)
declare void @destroy_global()

define void @construct_global() {
  call i32 @__cxa_atexit(ptr @destroy, ptr @object, ptr null)
  ret void
}

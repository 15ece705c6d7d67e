; The stubs are registered where their globals are made. A destructor function stays in the list.
target triple = "amdgcn-amd-amdhsa"

@_ZGV1b = addrspace(1) global i64 0
@llvm.global_ctors = appending addrspace(1) global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @__cxx_global_var_init, ptr null }, { i32, ptr, ptr } { i32 65535, ptr @__cxx_global_var_init.1, ptr null }]
@llvm.global_dtors = appending addrspace(1) global [3 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @__dtor_a, ptr null }, { i32, ptr, ptr } { i32 65535, ptr @__dtor_b, ptr null }, { i32, ptr, ptr } { i32 65535, ptr @last, ptr null }]

define internal void @__cxx_global_var_init() {
  ret void
}
define internal void @__dtor_a() {
  ret void
}
define internal void @__cxx_global_var_init.1() {
  %made = load i8, ptr addrspacecast (ptr addrspace(1) @_ZGV1b to ptr)
  %first = icmp eq i8 %made, 0
  br i1 %first, label %make, label %end
make:
  br label %end
end:
  ret void
}
define internal void @__dtor_b() {
  ret void
}
define void @last() {
  ret void
}

; %inner is the arguments of a construct inside teams..omp_par, and moves there.
define void @kernel() {
  %inner = alloca { ptr }, addrspace(5)
  %outer = alloca { ptr addrspace(5) }, addrspace(5)
  %generic = addrspacecast ptr addrspace(5) %outer to ptr
  %field = getelementptr { ptr addrspace(5) }, ptr addrspace(5) %outer, i32 0, i32 0
  store ptr addrspace(5) %inner, ptr addrspace(5) %field
  call void @teams..omp_par(ptr %generic)
  ret void
}

define internal void @teams..omp_par(ptr %arguments) {
  %field = getelementptr { ptr addrspace(5) }, ptr %arguments, i32 0, i32 0
  %inner = load ptr addrspace(5), ptr %field
  store ptr null, ptr addrspace(5) %inner
  ret void
}

define void @kernel() {
  %number = alloca i32, addrspace(5)
  %generic = addrspacecast ptr addrspace(5) %number to ptr
  call void @__omp_offloading_1_2_f_l3_omp_outlined(ptr %generic, ptr %generic)
  ret void
}

define internal void @__omp_offloading_1_2_f_l3_omp_outlined(ptr %global, ptr %bound) {
  ret void
}

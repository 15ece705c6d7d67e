; Only the second variable is changed.
define internal void @__omp_offloading_1_2_f_l3.omp_outlined(ptr %global, ptr %bound, ptr "offcc-unwritten"="the first" %a, ptr "offcc-unwritten"="the second" %b) {
  call void @copy(ptr %a, ptr %b)
  ret void
}

define internal void @copy(ptr %from, ptr %to) {
  %value = load i32, ptr %from
  store i32 %value, ptr %to
  ret void
}

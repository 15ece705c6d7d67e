; target: x86_64
define void @__omp_offloading_1_2_main_l3(ptr %launch) {
  ret void
}

define internal void @__omp_offloading_1_2_main_l3_outlined() {
  ret void
}

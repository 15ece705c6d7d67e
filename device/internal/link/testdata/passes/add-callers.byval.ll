; target: x86_64
; before: describe-symbols
define void @__omp_offloading_1_2_main_l3(ptr %launch, ptr byval([4 x i64]) %record) {
  ret void
}

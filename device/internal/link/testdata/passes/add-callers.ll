; target: x86_64
; before: describe-symbols
define void @__omp_offloading_1_2_serial_l3(ptr %launch, i64 %n) alwaysinline {
  ret void
}

define void @__omp_offloading_1_2_parallel_l9(ptr %launch) {
  call void @__kmpc_fork_call()
  ret void
}

declare void @__kmpc_fork_call()

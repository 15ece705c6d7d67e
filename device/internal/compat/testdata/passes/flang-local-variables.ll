; target: x86_64
; Only the first is both listed and named by the region.
@_QFEdeclared = internal global i32 0
@_QFEmapped = internal global i32 0
@_QFEsaved = internal global i32 0

define void @main() {
  %.offload_baseptrs = alloca ptr
  store ptr @_QFEdeclared, ptr %.offload_baseptrs
  store ptr @_QFEmapped, ptr %.offload_baseptrs
  ret void
}

define internal void @__omp_offloading_1_2_main_l3() {
  store i32 1, ptr @_QFEdeclared
  store i32 1, ptr @_QFEsaved
  ret void
}

!omp_offload.info = !{!1}
!1 = !{i32 0, i32 1, i32 2, !"main", i32 3, i32 0, i32 0}

!llvm.ident = !{!0}
!0 = !{!"flang version 22.1.8"}

; Only the variable that other libraries may have gets a pointer. Its guard is set where it is another's.
@shared = linkonce_odr addrspace(1) global [2 x i32] zeroinitializer
@_ZGV6shared = linkonce_odr addrspace(1) global i64 0
@own = addrspace(1) global ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @shared, i64 1)
@fixed = linkonce_odr addrspace(1) constant i32 3

define void @use() {
  %n = load i32, ptr addrspace(1) @fixed
  store i32 %n, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @shared, i64 1)
  call void @library(ptr addrspacecast (ptr addrspace(1) @shared to ptr))
  ret void
}

declare void @library(ptr)

!omp_offload.info = !{!0, !1, !2}
!0 = !{i32 1, !"shared", i32 0, i32 0}
!1 = !{i32 1, !"own", i32 0, i32 1}
!2 = !{i32 1, !"fixed", i32 0, i32 2}

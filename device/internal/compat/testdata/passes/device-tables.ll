@_ZTV3Far = addrspace(1) constant { [3 x ptr] } zeroinitializer
@_ZTV3Box = linkonce_odr addrspace(1) constant { [3 x ptr] } zeroinitializer
@_ZTVSt9exception = linkonce_odr addrspace(1) constant { [3 x ptr] } zeroinitializer
@_ZTVN12_GLOBAL__N_16HiddenE = internal addrspace(1) constant { [3 x ptr] } zeroinitializer
@far_holder = addrspace(1) constant ptr addrspace(1) @_ZTV3Far

!omp_offload.info = !{!0}
!0 = !{i32 1, !"far_holder", i32 32, i32 0}

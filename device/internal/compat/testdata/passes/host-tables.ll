; target: x86_64
@_ZTV3Far = constant { [3 x ptr] } zeroinitializer
@_ZTS3Far = constant [5 x i8] c"3Far\00"
@_ZTVN12_GLOBAL__N_16HiddenE = internal constant { [3 x ptr] } zeroinitializer

!omp_offload.info = !{!0}
!0 = !{i32 1, !"far_holder", i32 32, i32 0}

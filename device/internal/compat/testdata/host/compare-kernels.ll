declare void @__omp_offloading_fe_1234_main_l1(ptr dereferenceable(4))
declare void @__omp_offloading_fe_1234_main_l2(ptr, i64)
declare void @__omp_offloading_fe_1234_main_l3(i64)
declare void @__omp_offloading_fe_1234_main_l4(ptr dereferenceable(4))

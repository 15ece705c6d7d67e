; target: x86_64
; The test's source is device 0xfe, inode 0x1234. Inode 0x99 is another file's, and stays.
%struct.ident_t = type { i32, i32, i32, i32, ptr }

@entry_name = private constant [33 x i8] c"__omp_offloading_fe_1234_main_l3\00"
@location = private constant %struct.ident_t { i32 0, i32 2, i32 0, i32 32, ptr @entry_name }
@table_1234_decl_tgt_ref_ptr = weak global ptr null

define internal void @__omp_offloading_fe_1234_main_l3() {
  ret void
}

define internal void @__omp_offloading_fe_99_other_l5() {
  ret void
}

!omp_offload.info = !{!0, !1}
!0 = !{i32 0, i32 254, i32 4660, !"main", i32 3, i32 0, i32 0}
!1 = !{i32 1, !"table_1234_decl_tgt_ref_ptr", i32 1, i32 1}

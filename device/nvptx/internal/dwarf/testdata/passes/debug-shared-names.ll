; target: sm_90
; Only names that the back end would change are replaced.
@f.tile = internal addrspace(3) global i32 poison
@plain = internal addrspace(3) global i32 poison
@hidden = private addrspace(3) global i32 poison
@0 = internal addrspace(3) global i32 poison

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}

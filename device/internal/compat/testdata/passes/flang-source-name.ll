; target: x86_64
!llvm.ident = !{!0}
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!3}
!0 = !{!"flang version 22.1.8"}
!1 = distinct !DICompileUnit(language: DW_LANG_Fortran95, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "/temporary/amended-main.f90", directory: "/project")
!3 = !{i32 2, !"Debug Info Version", i32 3}

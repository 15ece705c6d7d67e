; DWARF is version 5 in 32 bits, with no index and no second file.

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, splitDebugFilename: "a.dwo", nameTableKind: GNU, macros: !{!DIMacro(type: DW_MACINFO_define, name: "A")})
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i32 7, !"Dwarf Version", i32 4}
!4 = !{i32 7, !"DWARF64", i32 1}

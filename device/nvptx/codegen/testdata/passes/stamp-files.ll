; target: sm_75
; before: generate-code
; The stamp follows the whole of a path with quotes.
define ptx_kernel void @kernel() !dbg !3 {
  ret void, !dbg !4
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: DebugDirectivesOnly)
!2 = !DIFile(filename: "say \22when\22\5C", directory: "")
!3 = distinct !DISubprogram(name: "kernel", file: !2, line: 3, type: !DISubroutineType(types: !{}), unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 4, scope: !3)

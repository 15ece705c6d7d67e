@factor = internal addrspace(4) global i32 0

define i32 @write() !dbg !3 {
  store i32 1, ptr addrspacecast (ptr addrspace(4) @factor to ptr), !dbg !4
  %x = load i32, ptr addrspace(4) @factor
  ret i32 %x
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(name: "write", file: !2, line: 3, type: !DISubroutineType(types: !{}), unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 4, scope: !3)

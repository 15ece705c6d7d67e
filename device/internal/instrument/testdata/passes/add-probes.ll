; The test asks for lines, edges and comparisons. The edge that skips %then gets a block, and so a counter.
define void @f(i32 %x) !dbg !3 {
entry:
  %small = icmp ult i32 %x, 7, !dbg !4
  br i1 %small, label %then, label %done, !dbg !4

then:
  call void @g(), !dbg !5
  br label %done, !dbg !5

done:
  ret void, !dbg !6
}

declare void @g()

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "f.c", directory: "/src")
!3 = distinct !DISubprogram(name: "f", file: !2, line: 1, type: !DISubroutineType(types: !{}), unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 2, scope: !3)
!5 = !DILocation(line: 3, scope: !3)
!6 = !DILocation(line: 4, scope: !3)

; level: 2
; Each debug record stays with its instruction. The division by the counter is left alone.
define void @indices(i64 %columns, ptr %out) !dbg !3 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
    #dbg_value(i64 %i, !5, !DIExpression(), !4)
  %next = add i64 %i, 1
  %row = sdiv i64 %i, %columns, !dbg !4
    #dbg_value(i64 %row, !5, !DIExpression(), !4)
  %other = urem i64 %row, %i
  store i64 %other, ptr %out
  %done = icmp eq i64 %next, 100
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(name: "indices", file: !2, line: 3, type: !DISubroutineType(types: !{}), unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 4, scope: !3)
!5 = !DILocalVariable(name: "x", scope: !3, type: !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed))

; target: sm_90
; A pointer gets its storage's class. A region's parameter is a reference where its
; wrapper's is, unless it is no pointer at all.
define void @f(ptr %x) !dbg !3 {
  %shared = alloca ptr addrspace(3)
    #dbg_declare(ptr %shared, !10, !DIExpression(), !4)
    #dbg_value(ptr %x, !11, !DIExpression(), !4)
    #dbg_value(ptr %x, !12, !DIExpression(), !4)
  ret void
}

define void @f_debug__(ptr %x, i32 %y) !dbg !20 {
    #dbg_value(ptr %x, !22, !DIExpression(), !21)
    #dbg_value(i32 %y, !23, !DIExpression(), !21)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 2, scope: !3)
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !5, size: 64)
!7 = !DIDerivedType(tag: DW_TAG_reference_type, baseType: !5, size: 64)
!10 = !DILocalVariable(name: "shared", scope: !3, type: !6)
!11 = !DILocalVariable(name: "x", scope: !3, type: !7, arg: 1)
!12 = !DILocalVariable(name: "y", scope: !3, type: !7, arg: 2)
!20 = distinct !DISubprogram(name: "f_debug__", file: !1, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!21 = !DILocation(line: 3, scope: !20)
!22 = !DILocalVariable(name: "x", scope: !20, type: !6, arg: 1)
!23 = !DILocalVariable(name: "y", scope: !20, type: !5, arg: 2)

; Marks of spaces and casts go. Of a variable's declarations the last stays, unless it is of nothing.
@tile = internal addrspace(3) global i32 poison, !dbg !20

define void @f() !dbg !3 {
  %first = alloca i32, addrspace(5)
  %second = alloca i32, addrspace(5)
  %generic = addrspacecast ptr addrspace(5) %second to ptr
    #dbg_declare(ptr addrspace(5) %first, !10, !DIExpression(), !4)
    #dbg_declare(ptr %generic, !10, !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef), !4)
    #dbg_declare(ptr poison, !10, !DIExpression(), !4)
    #dbg_declare(ptr addrspacecast (ptr addrspace(3) @tile to ptr), !11, !DIExpression(), !4)
    #dbg_value(i32 7, !12, !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef), !4)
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
!10 = !DILocalVariable(name: "moved", scope: !3, type: !5)
!11 = !DILocalVariable(name: "shared", scope: !3, type: !5)
!12 = !DILocalVariable(name: "promoted", scope: !3, type: !5)
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef))
!21 = distinct !DIGlobalVariable(name: "tile", scope: !0, type: !5, isDefinition: true)

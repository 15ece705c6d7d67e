; Pieces at a fixed address and at a symbol are noted. A computed location is not.
target datalayout = "p3:32:32"

@low = internal addrspace(3) global i32 poison, !dbg !20, !absolute_symbol !{i32 16, i32 17}
@high = internal addrspace(3) global [2 x i32] poison, !dbg !22
@flag = internal addrspace(3) global i1 poison, !dbg !24
@global = addrspace(1) global i32 0, !dbg !26

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DICompositeType(tag: DW_TAG_array_type, baseType: !5, size: 64, elements: !{!DISubrange(count: 2)})
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression(DW_OP_LLVM_fragment, 0, 32))
!21 = distinct !DIGlobalVariable(name: "pair", scope: !0, type: !6, isDefinition: true)
!22 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression(DW_OP_plus_uconst, 4, DW_OP_LLVM_fragment, 32, 32))
!24 = !DIGlobalVariableExpression(var: !25, expr: !DIExpression(DW_OP_deref_size, 1, DW_OP_stack_value))
!25 = distinct !DIGlobalVariable(name: "flag", scope: !0, type: !5, isDefinition: true)
!26 = !DIGlobalVariableExpression(var: !27, expr: !DIExpression())
!27 = distinct !DIGlobalVariable(name: "global", scope: !0, type: !5, isDefinition: true)

; target: sm_90
; The last four variables lose their locations.
define void @f(ptr %heap, ptr addrspace(3) %shared, ptr addrspace(4) %table) noinline optnone !dbg !3 {
  %plain = alloca i32
  %generic = alloca ptr
  %constant = alloca ptr addrspace(4)
  %assigned = alloca i32, !DIAssignID !7
    #dbg_declare(ptr %plain, !10, !DIExpression(), !4)
    #dbg_declare(ptr %generic, !11, !DIExpression(DW_OP_deref), !4)
    #dbg_declare(ptr addrspace(3) %shared, !12, !DIExpression(), !4)
    #dbg_declare(ptr %constant, !13, !DIExpression(DW_OP_deref), !4)
    #dbg_value(ptr %heap, !14, !DIExpression(DW_OP_deref), !4)
    #dbg_value(ptr addrspace(4) %table, !15, !DIExpression(), !4)
    #dbg_assign(i32 1, !16, !DIExpression(), !7, ptr %assigned, !DIExpression(), !4)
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
!6 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !5, size: 64, dwarfAddressSpace: 12)
!7 = distinct !DIAssignID()
!10 = !DILocalVariable(name: "in_frame", scope: !3, type: !5)
!11 = !DILocalVariable(name: "behind_generic", scope: !3, type: !5)
!12 = !DILocalVariable(name: "in_shared", scope: !3, type: !5)
!13 = !DILocalVariable(name: "behind_constant", scope: !3, type: !5)
!14 = !DILocalVariable(name: "loaded", scope: !3, type: !5)
!15 = !DILocalVariable(name: "other_space", scope: !3, type: !6)
!16 = !DILocalVariable(name: "assigned", scope: !3, type: !5)

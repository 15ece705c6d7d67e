; One node serves three spaces, and a member has a fourth. With no storage, clang 14's
; number for private memory is read, and a narrow pointer with none becomes a number.
@global = addrspace(1) global { i64, ptr addrspace(4) } zeroinitializer, !dbg !20

define void @f() !dbg !3 {
  %generic = alloca ptr, addrspace(5)
  %global = alloca ptr addrspace(1), addrspace(5)
  %shared = alloca ptr addrspace(3), addrspace(5)
    #dbg_declare(ptr addrspace(5) %generic, !10, !DIExpression(), !4)
    #dbg_declare(ptr addrspace(5) %global, !11, !DIExpression(), !4)
    #dbg_declare(ptr addrspace(5) %shared, !12, !DIExpression(), !4)
    #dbg_value(i32 0, !13, !DIExpression(), !4)
    #dbg_value(i32 0, !14, !DIExpression(), !4)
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
!7 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !5, size: 32)
!8 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !5, size: 32, dwarfAddressSpace: 1)
!9 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !6)
!10 = !DILocalVariable(name: "generic", scope: !3, type: !6)
!11 = !DILocalVariable(name: "global", scope: !3, type: !9)
!12 = !DILocalVariable(name: "shared", scope: !3, type: !7)
!13 = !DILocalVariable(name: "old", scope: !3, type: !8)
!14 = !DILocalVariable(name: "unknown", scope: !3, type: !7)
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "record", scope: !0, type: !22, isDefinition: true)
!22 = !DICompositeType(tag: DW_TAG_structure_type, size: 128, elements: !{!23})
!23 = !DIDerivedType(tag: DW_TAG_member, name: "constant", baseType: !6, size: 64, offset: 64)

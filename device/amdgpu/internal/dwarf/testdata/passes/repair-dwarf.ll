; The golden file has what llvm-dwarfdump reads of the repaired object.
@tile = internal addrspace(3) global [2 x i32] poison
@count = addrspace(1) global i32 0, !dbg !20

define amdgpu_kernel void @kernel(ptr addrspace(4) %table) !dbg !30 {
  %object = alloca i32, addrspace(5)
  %constant = alloca ptr addrspace(4), addrspace(5)
    #dbg_declare(ptr addrspace(5) %object, !32, !DIExpression(), !31)
    #dbg_declare(ptr addrspace(5) %constant, !33, !DIExpression(), !31)
  store ptr addrspace(4) %table, ptr addrspace(5) %constant, !dbg !31
  call void @f(ptr addrspace(5) %object), !dbg !31
  ret void, !dbg !31
}

define internal void @f(ptr addrspace(5) %object) !dbg !3 {
  %private = alloca ptr addrspace(5), addrspace(5)
  %indirect = alloca ptr, addrspace(5)
  store ptr addrspace(5) %object, ptr addrspace(5) %private, !dbg !4
  store ptr addrspace(5) %object, ptr addrspace(5) %indirect, !dbg !4
    #dbg_declare(ptr addrspace(5) %private, !10, !DIExpression(), !4)
    #dbg_declare(ptr addrspace(5) %indirect, !11, !DIExpression(DW_OP_deref), !4)
    #dbg_declare(ptr addrspace(3) @tile, !12, !DIExpression(), !4)
  store i32 0, ptr addrspace(3) @tile, !dbg !4
  ret void, !dbg !4
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, globals: !{!20})
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 2, scope: !3)
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DICompositeType(tag: DW_TAG_array_type, baseType: !5, size: 64, elements: !{!DISubrange(count: 2)})
!7 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !5, size: 32)
!8 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !5, size: 64)
!10 = !DILocalVariable(name: "to_private", scope: !3, type: !7)
!11 = !DILocalVariable(name: "by_value", scope: !3, type: !5)
!12 = !DILocalVariable(name: "tile", scope: !3, type: !6)
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "count", scope: !0, type: !5, isDefinition: true)
!30 = distinct !DISubprogram(name: "kernel", file: !1, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!31 = !DILocation(line: 3, scope: !30)
!32 = !DILocalVariable(name: "object", scope: !30, type: !5)
!33 = !DILocalVariable(name: "to_constant", scope: !30, type: !8)

; target: sm_90
; The golden file has what offcc dwarf reads of the repaired PTX.
@f.tile = internal addrspace(3) global [2 x i32] poison
@count = global i32 0, !dbg !20
@table = addrspace(4) constant i32 1, !dbg !22

define ptx_kernel void @f(ptr %heap, i32 %n) !dbg !3 {
  %plain = alloca i32
    #dbg_declare(ptr %plain, !10, !DIExpression(), !4)
    #dbg_declare(ptr %heap, !11, !DIExpression(), !4)
    #dbg_declare(ptr addrspace(3) @f.tile, !12, !DIExpression(), !4)
  %loaded = load i32, ptr addrspace(3) @f.tile, !dbg !4
    #dbg_value(i32 %loaded, !13, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !4)
  store i32 %loaded, ptr %plain, !dbg !4
    #dbg_value(i32 7, !13, !DIExpression(), !4)
  store i32 %n, ptr %heap, !dbg !4
  ret void, !dbg !4
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, globals: !{!20, !22})
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 2, scope: !3)
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DICompositeType(tag: DW_TAG_array_type, baseType: !5, size: 64, elements: !{!DISubrange(count: 2)})
!10 = !DILocalVariable(name: "in_frame", scope: !3, type: !5)
!11 = !DILocalVariable(name: "on_heap", scope: !3, type: !5)
!12 = !DILocalVariable(name: "tile", scope: !3, type: !6)
!13 = !DILocalVariable(name: "listed", scope: !3, type: !5)
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "count", scope: !0, type: !5, isDefinition: true)
!22 = !DIGlobalVariableExpression(var: !23, expr: !DIExpression())
!23 = distinct !DIGlobalVariable(name: "table", scope: !0, type: !5, isDefinition: true)

; The last four variables, and behind_either, lose their locations.
define void @f(ptr %heap, ptr addrspace(5) %object, ptr addrspace(3) %shared, i1 %condition, ptr addrspace(7) %buffer) noinline optnone !dbg !3 {
  %plain = alloca i32, addrspace(5)
  %generic = alloca ptr, addrspace(5)
  %private = alloca ptr, addrspace(5)
  %either = alloca ptr, addrspace(5)
  store ptr %heap, ptr addrspace(5) %generic
  store ptr addrspace(5) %object, ptr addrspace(5) %private
  store ptr %heap, ptr addrspace(5) %either
  store ptr addrspace(3) %shared, ptr addrspace(5) %either
    #dbg_declare(ptr addrspace(5) %plain, !10, !DIExpression(), !4)
    #dbg_declare(ptr addrspace(5) %generic, !11, !DIExpression(DW_OP_deref), !4)
    #dbg_declare(ptr addrspace(5) %private, !12, !DIExpression(DW_OP_deref), !4)
    #dbg_declare(ptr addrspace(5) %either, !13, !DIExpression(DW_OP_deref), !4)
    #dbg_declare(ptr %heap, !14, !DIExpression(DW_OP_plus_uconst, 8), !4)
    #dbg_value(ptr addrspace(3) %shared, !15, !DIExpression(DW_OP_deref), !4)
    #dbg_value(i1 %condition, !16, !DIExpression(), !4)
    #dbg_value(ptr addrspace(3) %shared, !17, !DIExpression(), !4)
    #dbg_value(ptr addrspace(7) %buffer, !18, !DIExpression(DW_OP_deref), !4)
    #dbg_value(ptr %heap, !19, !DIExpression(DW_OP_deref_size, 2, DW_OP_stack_value, DW_OP_LLVM_fragment, 0, 16), !4)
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
!6 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !5, size: 64, dwarfAddressSpace: 1)
!10 = !DILocalVariable(name: "in_frame", scope: !3, type: !5)
!11 = !DILocalVariable(name: "behind_generic", scope: !3, type: !5)
!12 = !DILocalVariable(name: "behind_private", scope: !3, type: !5)
!13 = !DILocalVariable(name: "behind_either", scope: !3, type: !5)
!14 = !DILocalVariable(name: "on_heap", scope: !3, type: !5)
!15 = !DILocalVariable(name: "loaded", scope: !3, type: !5)
!16 = !DILocalVariable(name: "condition", scope: !3, type: !5)
!17 = !DILocalVariable(name: "other_space", scope: !3, type: !6)
!18 = !DILocalVariable(name: "in_buffer", scope: !3, type: !5)
!19 = !DILocalVariable(name: "short_load", scope: !3, type: !5)

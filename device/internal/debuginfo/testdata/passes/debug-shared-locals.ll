; One declaration is followed. A variable with two is left to debug-locations.
@a = internal addrspace(3) global i32 poison
@b = internal addrspace(3) global [2 x i32] poison

define void @f() !dbg !3 {
  br label %last, !dbg !4

last:
    #dbg_declare(ptr addrspace(3) @a, !10, !DIExpression(), !4)
    #dbg_declare(ptr addrspace(3) @b, !11, !DIExpression(), !4)
    #dbg_value(i32 1, !11, !DIExpression(), !4)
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
!10 = !DILocalVariable(name: "once", scope: !3, type: !5)
!11 = !DILocalVariable(name: "twice", scope: !3, type: !5)

; target: x86_64
; Declare target variables, their entries and their descriptions are sorted. Other globals stay where they are.
%entry = type { ptr, ptr }

@zeta = dso_local global i32 1, !dbg !0
@other = global i32 2
@big_decl_tgt_ref_ptr = weak global ptr @big
@big = global [4 x i32] zeroinitializer
@alpha = global i32 3, !dbg !5
@.offloading.entry_name = internal constant [5 x i8] c"zeta\00"
@.offloading.entry.zeta = weak constant %entry { ptr @zeta, ptr @.offloading.entry_name }
@.offloading.entry_name.1 = internal constant [6 x i8] c"alpha\00"
@.offloading.entry.alpha = weak constant %entry { ptr @alpha, ptr @.offloading.entry_name.1 }
@llvm.compiler.used = appending global [3 x ptr] [ptr @zeta, ptr @other, ptr @alpha], section "llvm.metadata"

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!8}
!omp_offload.info = !{!9, !10, !11}
!llvm.offloading.symbols = !{!12, !13}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "zeta", scope: !2, file: !3, line: 1, type: !7, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, emissionKind: FullDebug, globals: !4)
!3 = !DIFile(filename: "k.c", directory: ".")
!4 = !{!0, !5}
!5 = !DIGlobalVariableExpression(var: !6, expr: !DIExpression())
!6 = distinct !DIGlobalVariable(name: "alpha", scope: !2, file: !3, line: 2, type: !7, isLocal: false, isDefinition: true)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !{i32 2, !"Debug Info Version", i32 3}
!9 = !{i32 1, !"zeta", i32 0, i32 0}
!10 = !{i32 1, !"big_decl_tgt_ref_ptr", i32 1, i32 1}
!11 = !{i32 1, !"alpha", i32 0, i32 2}
!12 = !{ptr @.offloading.entry_name}
!13 = !{ptr @.offloading.entry_name.1}

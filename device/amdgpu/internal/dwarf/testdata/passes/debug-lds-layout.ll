; What both kernels use comes first, what only one uses may overlap, and the dynamic array is last.
@left = internal addrspace(3) global [3 x i32] poison
@right = internal addrspace(3) global i64 poison
@both = internal addrspace(3) global i32 poison, !dbg !20
@dynamic = external addrspace(3) global [0 x i32], align 16

define internal void @helper() {
  store i32 0, ptr addrspace(3) @both
  ret void
}

define amdgpu_kernel void @one() {
  call void @helper()
  store i32 0, ptr addrspace(3) @left
  ret void
}

define amdgpu_kernel void @two() {
  call void @helper()
  store i64 0, ptr addrspace(3) @right
  store i32 0, ptr addrspace(3) @dynamic
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "both", scope: !0, type: !5, isDefinition: true)

; Code from another source reaches a module's variable through its reference.
@_QMmEv = addrspace(1) global [2 x i32] zeroinitializer
@_QMmEv_decl_tgt_ref_ptr = weak addrspace(1) global ptr null

define void @f() {
  store i32 1, ptr getelementptr (i32, ptr addrspacecast (ptr addrspace(1) @_QMmEv to ptr), i64 1)
  ret void
}

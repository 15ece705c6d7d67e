; target: x86_64
; Under unified shared memory, a variable that is only declared gets a pointer and no entry.
@stdout_decl_tgt_ref_ptr = weak global ptr null
@stdin_decl_tgt_ref_ptr = weak global ptr null

; target: x86_64
; The program's own group stays.
define void @groups() {
  call void @__kmpc_taskgroup(ptr null, i32 1)
  call void @__kmpc_taskgroup(ptr null, i32 2)
  call void @offcc.false_group()
  call void @__kmpc_end_taskgroup(ptr null, i32 2)
  call void @__kmpc_end_taskgroup(ptr null, i32 1)
  ret void
}

declare void @__kmpc_taskgroup(ptr, i32)
declare void @__kmpc_end_taskgroup(ptr, i32)
declare void @offcc.false_group()

; The launch's limit goes to the teams, or else surrounds the kernel.
; target: x86_64
target triple = "x86_64-pc-linux-gnu"

define void @league(ptr %limit) "offcc-mlir-region" {
  call void @__kmpc_push_num_teams_51(ptr null, i32 0, i32 4, i32 4, i32 0)
  ret void
}

define void @alone(ptr %limit) "offcc-mlir-region" {
  ret void
}

declare void @__kmpc_push_num_teams_51(ptr, i32, i32, i32, i32)

; target: sm_90
; The environment has mode 2, SPMD, and 256 threads.
define void @kernel(ptr %launch, ptr %mapped) "offcc-max-threads"="256" "offcc-spmd" {
entry:
  %local = alloca i32
  store i32 1, ptr %local
  ret void
}

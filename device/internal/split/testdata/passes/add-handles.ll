; target: x86_64
; The kernel and its helper go, and an entry takes their place.
target triple = "x86_64-pc-linux-gnu"

define void @kernel() "offcc-kernel" {
  call void @helper()
  ret void
}

define void @helper() {
  call void @offcc_barrier()
  ret void
}

define void @host() {
  ret void
}

declare void @offcc_barrier()

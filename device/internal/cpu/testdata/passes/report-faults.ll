; target: x86_64
define void @traps() {
  call void @llvm.trap()
  unreachable
}

define void @recurses() {
  call void @recurses()
  call void @traps()
  ret void
}

define void @probes_itself() "probe-stack"="inline-asm" {
  ret void
}

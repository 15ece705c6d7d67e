; target: gfx1100
define void @traps() {
  call void @llvm.trap()
  unreachable
}

; target: x86_64
target triple = "x86_64-pc-linux-gnu"

@llvm.embedded.object = private constant [4 x i8] c"code", section ".llvm.offloading"
@llvm.compiler.used = appending global [1 x ptr] [ptr @llvm.embedded.object], section "llvm.metadata"

target triple = "x86_64-pc-linux-gnu"

@global = global i32 0

define void @f() {
  %local = alloca ptr
  call void @llvm.lifetime.start.p0(ptr %local)
  %saved = call ptr @llvm.stacksave.p0()
  store ptr @global, ptr %local
  call void @llvm.stackrestore.p0(ptr %saved)
  ret void
}

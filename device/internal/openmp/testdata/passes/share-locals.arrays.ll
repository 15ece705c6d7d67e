; Both go on the heap. The array is given back in each turn; what alloca() gave must last until the return.
define void @f(i64 %n, i1 %again) {
entry:
  br label %loop

loop:
  %kept = alloca i8, i64 %n, addrspace(5)
  %saved = call ptr addrspace(5) @llvm.stacksave.p5()
  %array = alloca i32, i64 %n, addrspace(5)
  store i8 1, ptr addrspace(5) %kept
  store i32 2, ptr addrspace(5) %array
  call void @llvm.stackrestore.p5(ptr addrspace(5) %saved)
  br i1 %again, label %loop, label %done

done:
  ret void
}

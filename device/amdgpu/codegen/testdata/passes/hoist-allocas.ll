define void @late(i1 %wanted) {
entry:
  %first = alloca i32, addrspace(5)
  call void @use(ptr addrspace(5) %first)
  %after.call = alloca i8, i32 16, addrspace(5)
  call void @use(ptr addrspace(5) %after.call)
  br i1 %wanted, label %then, label %done
then:
  %in.branch = alloca i64, align 32, addrspace(5)
  call void @use(ptr addrspace(5) %in.branch)
  br label %done
done:
  ret void
}

declare void @use(ptr addrspace(5))

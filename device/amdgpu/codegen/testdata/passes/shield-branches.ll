define i32 @shared(i32 %x, i32 %y) {
entry:
  %less = icmp slt i32 %x, %y
  %least = select i1 %less, i32 %x, i32 %y
  br i1 %less, label %then, label %done
then:
  br label %done
done:
  %result = phi i32 [ %least, %entry ], [ 0, %then ]
  ret i32 %result
}

; Only a comparison of a kernel's arguments is sure to be scalar.
define amdgpu_kernel void @scalar() {
entry:
  %arguments = call ptr addrspace(4) @llvm.amdgcn.kernarg.segment.ptr()
  %x = load i32, ptr addrspace(4) %arguments, align 8
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %then, label %done
then:
  br label %done
done:
  ret void
}

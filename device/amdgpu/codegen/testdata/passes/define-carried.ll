; level: 2
; before: start-back-end
define i32 @kept(ptr addrspace(1) %cells, i32 %turns) {
entry:
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %earlier = phi i32 [ undef, %entry ], [ %cell, %loop ]
  store volatile i32 %earlier, ptr addrspace(1) %cells
  %cell = load volatile i32, ptr addrspace(1) %cells
  %flag = load volatile i1, ptr addrspace(1) %cells
  %next = add i32 %turn, 1
  %ends = icmp eq i32 %next, %turns
  br i1 %ends, label %done, label %loop
done:
  %result = select i1 %flag, i32 %cell, i32 7
  ret i32 %result
}

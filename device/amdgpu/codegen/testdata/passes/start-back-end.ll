; level: 2
; The switch becomes branches, and nothing is structurised yet.
define void @choose(i32 %x, ptr addrspace(1) %out) {
entry:
  switch i32 %x, label %done [ i32 1, label %one ]
one:
  store i32 1, ptr addrspace(1) %out
  br label %done
done:
  ret void
}

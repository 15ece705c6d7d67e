define i128 @f(ptr %p, ptr addrspace(3) %q, i128 %n) {
  %sum = atomicrmw add ptr %p, i128 %n seq_cst, align 16
  store atomic i32 1, ptr addrspace(3) %q monotonic, align 2
  %covered = cmpxchg ptr %p, i64 0, i64 1 monotonic monotonic, align 8
  ret i128 %sum
}

define i64 @library(ptr %p) "offcc-library" {
  %old = atomicrmw add ptr %p, i32 1 monotonic
  %first = icmp eq i32 %old, 0
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 %first)
  ret i64 %lanes
}

define void @__kmpc_flush() "offcc-library" {
  fence seq_cst
  ret void
}

define i64 @program(ptr %p) {
  %set = load volatile i1, ptr %p
  %lanes = call i64 @llvm.amdgcn.ballot.i64(i1 %set)
  ret i64 %lanes
}

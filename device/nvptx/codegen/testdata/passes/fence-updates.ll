; target: sm_90
define void @f(ptr %p) {
  %relaxed = atomicrmw add ptr %p, i32 1 monotonic
  %acquires = atomicrmw xchg ptr %p, i32 1 syncscope("device") acquire
  %releases = atomicrmw xchg ptr %p, i32 0 release
  %both = atomicrmw add ptr %p, i32 1 seq_cst
  ret void
}

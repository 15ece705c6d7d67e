package llvm

// An Ordering is how an access takes part in the memory model, numbered as in the C API.
type Ordering int

// The orderings.
const (
	NotAtomic      Ordering = 0
	Monotonic      Ordering = 2
	Acquire        Ordering = 4
	Release        Ordering = 5
	AcquireRelease Ordering = 6
	Sequential     Ordering = 7
)

// Ordering is that of a load, a store or an atomic update when it succeeds. Other instructions are NotAtomic.
func (v Value) Ordering() Ordering {
	switch v.Opcode() {
	case Load, Store, AtomicRMW:
		return Ordering(callInt("LLVMGetOrdering", uintptr(v)))
	case CmpXchg:
		return Ordering(callInt("LLVMGetCmpXchgSuccessOrdering", uintptr(v)))
	}
	return NotAtomic
}

// FenceLike adds a fence with the scope of an atomic instruction.
func (b Builder) FenceLike(atomic Value, o Ordering) {
	b.named("LLVMBuildFenceSyncScope", uintptr(o), uintptr(callInt("LLVMGetAtomicSyncScopeID", uintptr(atomic))))
}

// CompareAndSwap stores desired at an address if that holds expected. It gives what was there, and whether it stored.
func (b Builder) CompareAndSwap(address, expected, desired Value, o Ordering) (found, swapped Value) {
	const allThreads = 0
	pair := Value(call("LLVMBuildAtomicCmpXchg", b.handle, uintptr(address), uintptr(expected), uintptr(desired), uintptr(o), uintptr(o), allThreads))
	return b.Field(pair, 0), b.Field(pair, 1)
}

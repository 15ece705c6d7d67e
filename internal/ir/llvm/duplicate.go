package llvm

// Duplicate inserts a copy of an instruction, with the same operands.
func (b Builder) Duplicate(inst Value) Value {
	copied := call("LLVMInstructionClone", uintptr(inst))
	call("LLVMInsertIntoBuilder", b.handle, copied)
	return Value(copied)
}

// Raise atomically makes a word at least an unsigned value, ordering nothing.
func (b Builder) Raise(address, value Value) {
	const unsignedMax = 9
	call("LLVMBuildAtomicRMW", b.handle, unsignedMax, uintptr(address), uintptr(value), uintptr(Monotonic), 0)
}

// CopyBytes is Copy for a size that may not be a constant.
func (b Builder) CopyBytes(to, from, size Value, align uint64) {
	call("LLVMBuildMemCpy", b.handle, uintptr(to), uintptr(align), uintptr(from), uintptr(align), uintptr(size))
}

// HasStruct says whether a module's context has a structure of that name.
func (m Module) HasStruct(name string) bool {
	return call("LLVMGetTypeByName2", process.context, uintptr(text(name))) != 0
}

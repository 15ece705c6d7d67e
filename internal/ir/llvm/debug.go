package llvm

import "unsafe"

// A Record is a debug record, with the instruction that it precedes.
type Record struct {
	handle      uintptr
	Instruction Value
}

// Records lists a function's debug records in order.
func (v Value) Records() []Record {
	var records []Record
	for _, inst := range v.Instructions() {
		for _, handle := range list[uintptr]("LLVMGetFirstDbgRecord", "LLVMGetNextDbgRecord", uintptr(inst)) {
			records = append(records, Record{handle, inst})
		}
	}
	return records
}

// Declared is the address that a #dbg_declare gives its variable, or else 0.
func (r Record) Declared() Value {
	const declare = 1
	if callInt("LLVMDbgRecordGetKind", r.handle) != declare {
		return 0
	}
	return Value(call("LLVMDbgVariableRecordGetValue", r.handle, 0))
}

// Redeclare adds a copy of a #dbg_declare after it, with another address.
func (r Record) Redeclare(address Value) {
	builder := call("LLVMCreateDIBuilder", uintptr(r.Instruction.Function().Module()))
	defer call("LLVMDisposeDIBuilder", builder)
	call("LLVMDIBuilderInsertDeclareRecordBefore", builder, uintptr(address), call("LLVMDbgVariableRecordGetVariable", r.handle),
		call("LLVMDbgVariableRecordGetExpression", r.handle), call("LLVMDbgRecordGetDebugLoc", r.handle), uintptr(r.Instruction))
}

// HasDebugInfo says whether a function or a global variable has a !dbg attachment.
func (v Value) HasDebugInfo() bool {
	const debugKind = 0
	var count uintptr
	entries := call("LLVMGlobalCopyAllMetadata", uintptr(v), uintptr(unsafe.Pointer(&count)))
	defer call("LLVMDisposeValueMetadataEntries", entries)
	for i := range count {
		if callInt("LLVMValueMetadataEntriesGetKind", entries, i) == debugKind {
			return true
		}
	}
	return false
}

// DropLocation takes an instruction's source location away.
func (v Value) DropLocation() { call("LLVMInstructionSetDebugLoc", uintptr(v), 0) }

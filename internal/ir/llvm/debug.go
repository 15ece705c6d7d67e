package llvm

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
	return r.Operand()
}

// Operand is the first value of a variable's record, which must have one.
func (r Record) Operand() Value { return Value(call("LLVMDbgVariableRecordGetValue", r.handle, 0)) }

// Redeclare adds a copy of a #dbg_declare after it, with another address.
func (r Record) Redeclare(address Value) {
	builder := call("LLVMCreateDIBuilder", uintptr(r.Instruction.Function().Module()))
	defer call("LLVMDisposeDIBuilder", builder)
	call("LLVMDIBuilderInsertDeclareRecordBefore", builder, uintptr(address), call("LLVMDbgVariableRecordGetVariable", r.handle),
		call("LLVMDbgVariableRecordGetExpression", r.handle), call("LLVMDbgRecordGetDebugLoc", r.handle), uintptr(r.Instruction))
}

// DropLocation takes an instruction's source location away.
func (v Value) DropLocation() { call("LLVMInstructionSetDebugLoc", uintptr(v), 0) }

package llvm

import "fmt"

// More opcodes, numbered as in the C API.
const (
	Unreachable Opcode = 7
	LandingPad  Opcode = 59
)

// A SourcePlace is where an instruction or function comes from. Its Line is 0 if that is unknown.
type SourcePlace struct {
	Directory, File string
	Line, Column    int
}

// Place gives the source of an instruction or function.
func (v Value) Place() SourcePlace {
	line := callInt("LLVMGetDebugLocLine", uintptr(v))
	if line <= 0 {
		return SourcePlace{}
	}
	place := SourcePlace{Line: line,
		Directory: sizedString("LLVMGetDebugLocDirectory", uintptr(v)), File: sizedString("LLVMGetDebugLocFilename", uintptr(v))}
	if v.Kind() == InstructionKind {
		place.Column = callInt("LLVMGetDebugLocColumn", uintptr(v))
	}
	return place
}

// CaseValues lists the values of a switch, in the order of its successors after the default.
func (v Value) CaseValues() []Value {
	values := make([]Value, callInt("LLVMGetNumSuccessors", uintptr(v))-1)
	for i := range values {
		values[i] = Value(call("LLVMGetSwitchCaseValue", uintptr(v), uintptr(i+1)))
	}
	return values
}

// Increment atomically adds 1 to a 64-bit word, ordering nothing, and gives its old value.
func (b Builder) Increment(address Value) Value {
	const add, monotonic = 1, 2
	return Value(call("LLVMBuildAtomicRMW", b.handle, add, uintptr(address), uintptr(Int64(1)), monotonic, 0))
}

// RunPasses runs function passes that need no target, even on a function marked optnone.
func (v Value) RunPasses(pipeline string) error {
	if optnone := v.Attr(OnFunction, "optnone"); optnone != 0 {
		v.RemoveAttrs(OnFunction, "optnone")
		defer v.AddAttrs(OnFunction, optnone)
	}
	options := call("LLVMCreatePassBuilderOptions")
	defer call("LLVMDisposePassBuilderOptions", options)
	if failure := call("LLVMRunPassesOnFunction", uintptr(v), uintptr(text(pipeline)), 0, options); failure != 0 {
		return fmt.Errorf("running %s: %s", pipeline, goString(call("LLVMGetErrorMessage", failure)))
	}
	return reportedError()
}

// CopyTarget gives a module the triple and data layout of another.
func (m Module) CopyTarget(from Module) {
	m.SetTriple(from.Triple())
	call("LLVMSetModuleDataLayout", uintptr(m), from.layout())
}

// Predicate is the comparison that an icmp makes.
func (v Value) Predicate() Predicate { return Predicate(callInt("LLVMGetICmpPredicate", uintptr(v))) }

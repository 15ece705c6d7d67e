package llvm

import "strings"

// IsAtomicOrVolatile is for loads and stores.
func (v Value) IsAtomicOrVolatile() bool {
	return callInt("LLVMGetOrdering", uintptr(v)) != 0 || callInt("LLVMGetVolatile", uintptr(v)) != 0
}

// Assembly calls inline assembly that has no operands, and may clobber registers. It keeps its place among
// accesses, though it uses none of the program's memory.
func (b Builder) Assembly(source string, clobbered ...string) Value {
	constraints := ""
	if len(clobbered) > 0 {
		constraints = "~{" + strings.Join(clobbered, "},~{") + "}"
	}
	const sideEffects, inaccessibleOnly = 1, 3 << 2
	signature := call("LLVMFunctionType", call("LLVMVoidTypeInContext", process.context), 0, 0, 0)
	callee := call("LLVMGetInlineAsm", signature, uintptr(text(source)), uintptr(len(source)), uintptr(text(constraints)), uintptr(len(constraints)), sideEffects, 0, 0, 0)
	inst := Value(call("LLVMBuildCall2", b.handle, signature, callee, 0, 0, uintptr(text(""))))
	inst.AddAttrs(OnFunction, NewAttr("nounwind"), Attr(call("LLVMCreateEnumAttribute", process.context, enumKind("memory"), inaccessibleOnly)))
	return inst
}

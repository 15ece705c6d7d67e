package llvm

import "unsafe"

const absoluteSymbol = "absolute_symbol"

func metadataKind(name string) int {
	return callInt("LLVMGetMDKindIDInContext", process.context, uintptr(text(name)), uintptr(len(name)))
}

// attachment gives a global's first metadata node of a kind, or 0.
func (v Value) attachment(kind string) Value {
	var count uintptr
	entries := call("LLVMGlobalCopyAllMetadata", uintptr(v), uintptr(unsafe.Pointer(&count)))
	defer call("LLVMDisposeValueMetadataEntries", entries)
	for i := range count {
		if callInt("LLVMValueMetadataEntriesGetKind", entries, i) == metadataKind(kind) {
			return Value(call("LLVMMetadataAsValue", process.context, call("LLVMValueMetadataEntriesGetMetadata", entries, i)))
		}
	}
	return 0
}

// HasDebugInfo says whether a function or a global variable has a !dbg attachment.
func (v Value) HasDebugInfo() bool { return v.attachment("dbg") != 0 }

// AbsoluteAddress gives a global's address, if its !absolute_symbol allows only one.
func (v Value) AbsoluteAddress() (address uint64, fixed bool) {
	node := v.attachment(absoluteSymbol)
	if node == 0 {
		return 0, false
	}
	bounds := node.NodeOperands()
	first, _ := bounds[0].Int()
	return uint64(first), len(bounds) == 2 && bounds[1].IsInt(first+1)
}

// SetAbsoluteAddress fixes a global's address. The type is an integer as wide as its pointer.
func (v Value) SetAbsoluteAddress(t Type, address uint64) {
	bounds := Node(ConstInt(t, int64(address)), ConstInt(t, int64(address)+1))
	call("LLVMGlobalSetMetadata", uintptr(v), uintptr(metadataKind(absoluteSymbol)), call("LLVMValueAsMetadata", uintptr(bounds)))
}

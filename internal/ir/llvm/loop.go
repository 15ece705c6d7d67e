package llvm

// LoopProperty gives the operands of a named property of the loop that a branch closes, if it has that.
func (v Value) LoopProperty(name string) []Value {
	loop := Value(call("LLVMGetMetadata", uintptr(v), uintptr(metadataKind("llvm.loop"))))
	if loop == 0 {
		return nil
	}
	// The first operand is the node itself.
	for _, property := range loop.NodeOperands()[1:] {
		if fields := property.NodeOperands(); len(fields) > 0 && fields[0] != 0 && fields[0].NodeText() == name {
			return fields[1:]
		}
	}
	return nil
}

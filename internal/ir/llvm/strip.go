package llvm

// StripDebugInfo removes all of a module's debug information.
func (m Module) StripDebugInfo() { call("LLVMStripModuleDebugInfo", uintptr(m)) }

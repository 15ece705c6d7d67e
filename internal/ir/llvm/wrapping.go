package llvm

// AllowWrapping has a GEP promise nothing about its base's object, or about overflow.
func (v Value) AllowWrapping() { call("LLVMGEPSetNoWrapFlags", uintptr(v), 0) }

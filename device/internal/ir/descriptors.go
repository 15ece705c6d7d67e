package ir

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/ir/llvm"
)

// WrittenTo gives what is stored or copied into a local.
func WrittenTo(local llvm.Value) (sources []llvm.Value) {
	for _, user := range local.Users() {
		if user.Opcode() == llvm.Store && user.Operand(1) == local {
			sources = append(sources, user.Operand(0))
		} else if strings.HasPrefix(user.CalleeName(), "llvm.memcpy") && user.Operand(0) == local {
			sources = append(sources, user.Operand(1))
		}
	}
	return sources
}

// AddressSources steps back from one of flang's descriptors towards the address that it holds.
func AddressSources(v llvm.Value) []llvm.Value {
	switch v.Opcode() {
	case llvm.Alloca:
		return WrittenTo(v)
	case llvm.InsertValue, llvm.Load, llvm.GEP:
		return slices.DeleteFunc(v.Operands(), func(operand llvm.Value) bool { return operand.Type().Kind() == llvm.IntKind })
	}
	return nil
}

package ir

import "github.com/offcc/offcc/internal/ir/llvm"

// Rebuild computes a constant expression with an instruction, from other operands.
func Rebuild(b llvm.Builder, constant llvm.Value, operands []llvm.Value) llvm.Value {
	switch op := constant.Opcode(); {
	case op == llvm.GEP:
		return b.GEP(constant.IndexedType(), operands[0], operands[1:]...)
	case len(operands) == 1:
		return b.Cast(op, operands[0], constant.Type())
	default:
		return b.Binary(op, operands[0], operands[1])
	}
}

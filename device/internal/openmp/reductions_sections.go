package openmp

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// widenSectionBases works out in integers where a private copy of a[lower:length] would have a[0]. That lies before the copy,
// and the optimiser would compute it in the stack's or shared memory's own narrow addresses, where it may wrap round.
func widenSectionBases(m llvm.Module) {
	for _, fn := range ir.Definitions(m) {
		for _, gep := range ir.Select(fn, llvm.GEP) {
			if len(gep.Operands()) != 2 || gep.Type() != ir.Ptr() || ir.Strip(gep.Operand(0)).Opcode() != llvm.Alloca || !isSectionOffset(gep.Operand(1)) {
				continue
			}
			b, word := llvm.Before(gep), llvm.Int(64)
			bytes := b.Binary(llvm.Mul, gep.Operand(1), llvm.Int64(int64(m.SizeOf(gep.IndexedType()))))
			ir.Replace(gep, b.Convert(b.Binary(llvm.Add, b.Convert(gep.Operand(0), word), bytes), ir.Ptr()))
		}
	}
}

// isSectionOffset finds the difference of two addresses, or what that folds to for a global's.
func isSectionOffset(index llvm.Value) bool {
	if index.Type() != llvm.Int(64) {
		return false
	}
	if n, constant := index.Int(); constant {
		return n < 0
	}
	return index.Opcode() == llvm.SDiv && index.Operand(0).Opcode() == llvm.Sub && index.Operand(0).Operand(0).Opcode() == llvm.PtrToInt
}

package openmp

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// widenSectionBases works out in integers where a private copy of a[lower:length] would have a[0]. That lies before the copy,
// and the optimiser would compute it in the stack's or shared memory's own narrow addresses, where it may wrap round.
// Nor may the code that can get such an address promise that it is within an object.
func widenSectionBases(m llvm.Module) {
	var owners []llvm.Value
	for _, fn := range ir.Definitions(m) {
		for _, gep := range ir.Select(fn, llvm.GEP) {
			if len(gep.Operands()) != 2 || gep.Type() != ir.Ptr() || ir.Strip(gep.Operand(0)).Opcode() != llvm.Alloca || !isSectionOffset(gep.Operand(1)) {
				continue
			}
			b, word := llvm.Before(gep), llvm.Int(64)
			bytes := b.Binary(llvm.Mul, gep.Operand(1), llvm.Int64(int64(m.SizeOf(gep.IndexedType()))))
			ir.Replace(gep, b.Convert(b.Binary(llvm.Add, b.Convert(gep.Operand(0), word), bytes), ir.Ptr()))
			owners = append(owners, fn)
		}
	}
	if len(owners) == 0 {
		return
	}
	// A function whose address is taken may be called through a pointer. Those of regions are found by name.
	owners = append(owners, slices.DeleteFunc(ir.Definitions(m), func(fn llvm.Value) bool {
		return fn.CallConv().IsKernel() || !ir.IsPointedTo(fn) || strings.Contains(fn.Name(), "omp_outlined")
	})...)
	for _, fn := range ir.Reach(owners, ir.FunctionsNamedBy) {
		for _, gep := range ir.Select(fn, llvm.GEP) {
			gep.AllowWrapping()
		}
	}
}

// isSectionOffset finds the difference of two addresses, or what that folds to for a global's. It leaves out that of a section that starts at 0.
func isSectionOffset(index llvm.Value) bool {
	if index.Type() != llvm.Int(64) {
		return false
	}
	if n, constant := index.Int(); constant {
		return n < 0
	}
	if op := index.Opcode(); op == llvm.SDiv || op == llvm.Add {
		index = index.Operand(0)
	}
	return index.Opcode() == llvm.Sub && index.Operand(0).Opcode() == llvm.PtrToInt && index.Operand(1).Opcode() == llvm.PtrToInt &&
		!isFirstElement(index.Operand(1).Operand(0))
}

func isFirstElement(address llvm.Value) bool {
	for address = ir.Strip(address); address.Opcode() == llvm.GEP; address = ir.Strip(address.Operand(0)) {
		if slices.ContainsFunc(address.Operands()[1:], func(index llvm.Value) bool { return !index.IsInt(0) }) {
			return false
		}
	}
	return true
}

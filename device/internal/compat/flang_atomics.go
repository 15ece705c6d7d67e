package compat

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FlangAtomics gives an atomic access of a complex number that number's size. flang passes a pointer's,
// so the imaginary part of a complex(8) would be neither read nor written.
var FlangAtomics = pass.Pass{Name: "flang-complex-atomics", When: isFromFlang, Run: func(u *pass.Unit) error {
	const sizeArg, valueArg = 0, 2
	for _, call := range ir.Calls(u.Module, "__atomic_load", "__atomic_store", "__atomic_compare_exchange") {
		if value := call.Operand(valueArg); ir.IsOneLocal(value) && value.AllocatedType().Kind() == llvm.StructKind {
			call.SetOperand(sizeArg, llvm.Int64(int64(u.Module.SizeOf(value.AllocatedType()))))
		}
	}
	return nil
}}

func isFromFlang(u *pass.Unit) bool { return ir.IsFromFlang(u.Module) }

package compat

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FlangTemporaries moves flang's temporaries out of loops. Inside constructs it
// leaves their allocas where they are used, which asks for new memory in each
// turn, though no temporary outlives its statement. C files of the same program
// have allocas in loops only for alloca() and arrays of variable length, and the
// first of those are of bytes.
var FlangTemporaries = pass.Pass{Name: "flang-loop-temporaries", When: pass.OnGPU, Run: func(u *pass.Unit) error {
	if !ir.IsFromFlang(u.Module) {
		return nil
	}
	for _, fn := range ir.Definitions(u.Module) {
		for _, alloca := range ir.Select(fn, llvm.Alloca) {
			if alloca.Block() != fn.Entry() && alloca.Operand(0).IsInt(1) && alloca.AllocatedType() != llvm.Int(8) {
				ir.Hoist(alloca)
			}
		}
	}
	return nil
}}

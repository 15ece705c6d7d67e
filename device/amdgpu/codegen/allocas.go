package codegen

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// HoistAllocas moves allocas of fixed size to the start of their function. Elsewhere they
// count as dynamic, even in the entry block once a call before them is inlined,
// and LLVM gets the addresses of those wrong.
var HoistAllocas = pass.Pass{Name: "hoist-allocas", When: pass.Needs(workaround.LateAlloca), Run: hoistAllocas}

func hoistAllocas(u *pass.Unit) error {
	m := u.Module
	for _, fn := range ir.Definitions(m) {
		atStart := true
		for _, alloca := range fn.Instructions() {
			atStart = atStart && alloca.Opcode() == llvm.Alloca
			if !atStart && alloca.Opcode() == llvm.Alloca && alloca.Operand(0).IsConstant() && !ir.InLoop(alloca.Block()) {
				ir.HoistSlot(alloca)
			}
		}
	}
	return nil
}

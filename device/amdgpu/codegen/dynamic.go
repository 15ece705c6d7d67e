package codegen

import (
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// RefuseDynamicAllocas fails the link for an alloca that the back end would get wrong.
// The lowering moves the program's own to the heap, so this one came from a library or from the optimiser.
// With none, it drops what restores the stack pointer. That rounds it down to the wavefront's size, into the function's own frame.
var RefuseDynamicAllocas = pass.Pass{Name: "refuse-dynamic-allocas", When: pass.Needs(workaround.DynamicAlloca), Run: refuseDynamicAllocas}

func refuseDynamicAllocas(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		for _, inst := range fn.Instructions() {
			if inst.Opcode() == llvm.Alloca && (!inst.Operand(0).IsConstant() || inst.Block() != fn.Entry()) {
				return pass.Errorf(inst, "grows its stack frame as it runs, which LLVM gets wrong for %s\n"+
					"note: give the array a fixed size, or use malloc", u.Target.Name)
			}
			if strings.HasPrefix(inst.CalleeName(), "llvm.stackrestore") {
				inst.Delete()
			}
		}
	}
	return nil
}

package codegen

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
)

// HoistAllocas keeps allocas of fixed size from counting as dynamic, since LLVM gets the
// addresses of those wrong. It serves the ones that libraries and the optimiser bring.
var HoistAllocas = pass.Pass{Name: "hoist-allocas", When: pass.Needs(workaround.DynamicAlloca), Run: hoistAllocas}

func hoistAllocas(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		ir.HoistAllocas(fn)
	}
	return nil
}

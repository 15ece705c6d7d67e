package codegen

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
)

// HoistAllocas moves allocas of fixed size to the start of their function. Elsewhere they
// count as dynamic, even in the entry block once a call before them is inlined,
// and LLVM gets the addresses of those wrong.
var HoistAllocas = pass.Pass{Name: "hoist-allocas", When: pass.Needs(workaround.LateAlloca), Run: hoistAllocas}

func hoistAllocas(u *pass.Unit) error {
	m := u.Module
	for _, fn := range ir.Definitions(m) {
		ir.HoistAllocas(fn)
	}
	return nil
}

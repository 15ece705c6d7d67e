package link

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// IndirectAddresses makes the address of an `indirect` function the host's in device code too, and
// every call through a pointer translates it. A pointer then has one value, whether it was
// captured, mapped, taken in a region or sent back, so pointers compare equal and work on both sides.
var IndirectAddresses = pass.Pass{Name: "indirect-addresses", When: hasIndirectFunctions, Run: func(u *pass.Unit) error {
	m := u.Module
	a := newAddresses(m, "offcc.indirect_addresses", func(b llvm.Builder, fn llvm.Value) llvm.Value {
		return ir.CallNamed(b, m, "__offcc_host_function", ir.Ptr(), fn)
	})
	a.ofFunctions = true
	for _, export := range ir.Exports(m) {
		if holder := m.Global(export.Name); export.Flags&ir.IndirectFlag != 0 && holder != 0 && !holder.IsDeclaration() {
			a.holders[holder] = true
			if fn := ir.Strip(holder.Initializer()); fn.Kind() == llvm.FunctionKind {
				a.mark(fn)
			}
		}
	}
	a.translateAll(u.Target.GlobalSpace)
	return nil
}}

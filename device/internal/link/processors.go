package link

import (
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// DropProcessors takes each function's own processor and features away.
// All then get the machine's, and can be inlined into each other.
var DropProcessors = pass.Pass{Name: "drop-processors", When: pass.OnGPU, Run: func(u *pass.Unit) error {
	for _, fn := range u.Module.Functions() {
		fn.RemoveAttrs(llvm.OnFunction, "target-cpu", "target-features")
	}
	return nil
}}

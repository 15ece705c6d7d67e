package codegen

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// PadTraps works around LLVM, which stops expanding a function's calls
// after a simulated trap that ends its block, and then can't encode them.
var PadTraps = pass.Pass{Name: "pad-traps", Run: padTraps, When: func(u *pass.Unit) bool {
	return u.Target.Needs(workaround.TrapEndsBlock) && processor(u).Generation == 11
}}

func padTraps(u *pass.Unit) error {
	m := u.Module
	for _, trap := range ir.Calls(m, "llvm.trap", "llvm.ubsantrap") {
		ir.CallNamed(llvm.Before(trap.Next()), m, "llvm.amdgcn.s.nop", llvm.Void(), llvm.ConstInt(llvm.Int(16), 0))
	}
	return nil
}

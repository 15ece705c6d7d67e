package compat

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FlangSerialRegions runs a host's `distribute parallel do` whose `if` clause is false in a team of one thread.
// libomp would serialise the region, and then fail an assertion when the loop asks for its team's share.
var FlangSerialRegions = pass.Pass{Name: "flang-serial-regions", Run: func(u *pass.Unit) error {
	m := u.Module
	const bodyArg, conditionArg = 2, 3
	for _, call := range ir.Calls(m, "__kmpc_fork_call_if") {
		condition, body := call.Operand(conditionArg), call.Operand(bodyArg)
		if condition.IsInt(1) || body.Kind() != llvm.FunctionKind || !slices.ContainsFunc(ir.Select(body, llvm.Call), func(inner llvm.Value) bool {
			return ir.HasPrefix(inner.CalleeName(), "__kmpc_dist_")
		}) {
			continue
		}
		ir.OneThreadUnless(condition, call)
		call.SetOperand(conditionArg, llvm.ConstInt(condition.Type(), 1))
	}
	return nil
}}

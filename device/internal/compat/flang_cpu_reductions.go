package compat

import (
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FlangCPUReductions repairs flang's reductions across teams on the CPU device. For
// `teams distribute parallel do`, every thread of the region passes the team's one
// copy to libomp, which would add it in once for each. Of an array each thread has a
// copy instead, so the loop's own reduction must end in the first thread's.
var FlangCPUReductions = pass.Pass{Name: "flang-cpu-reductions", When: pass.OnCPU, Run: func(u *pass.Unit) error {
	m := u.Module
	for _, loop := range ir.Calls(m, ir.LoopVariants("__kmpc_distribute_for_static_loop")...) {
		for _, reduce := range takeReductions(loop.Function()) {
			ir.Replace(reduce, ir.CallNamed(llvm.Before(reduce), m, "__offcc_reduce_into_first", llvm.Int(32), reduce.Args()...))
		}
		for _, call := range ir.CallsOf(loop.Function()) {
			for _, reduce := range takeReductions(call.Function()) {
				ir.Replace(reduce, ir.CallNamed(llvm.Before(reduce), m, "__offcc_reduce_across_teams", llvm.Int(32)))
			}
		}
	}
	return nil
}}

// takeReductions lists the calls that start a function's reductions, and deletes those that end them.
func takeReductions(fn llvm.Value) []llvm.Value {
	var starts []llvm.Value
	for _, call := range ir.Select(fn, llvm.Call) {
		switch name := call.CalleeName(); {
		case strings.HasPrefix(name, "__kmpc_reduce"):
			starts = append(starts, call)
		case ir.HasPrefix(name, "__kmpc_end_reduce", "__offcc_end_reduce"):
			call.Delete()
		}
	}
	return starts
}

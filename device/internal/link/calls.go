package link

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// CheckCalls refuses calls that don't match their callee, which the
// optimiser would silently treat as unreachable. They arise where code split
// from x86-64 IR passes a structure to code compiled for the GPU.
var CheckCalls = pass.Pass{Name: "check-calls", When: pass.OnGPU, Run: checkCalls}

func checkCalls(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		for _, call := range ir.CallsOf(fn) {
			if fn.CallConv() == u.Target.KernelConv {
				return pass.Errorf(call, "calls the kernel %s, which only the host can launch\n"+
					"note: move its body to a function that both call", ir.Demangle(fn.Name()))
			}
			if call.CallConv() != fn.CallConv() {
				return pass.Errorf(call, "calls %s with another calling convention than it has", ir.Demangle(fn.Name()))
			}
			if call.CallType() == fn.ValueType() {
				continue
			}
			// A C function with no prototype is called as variadic.
			sameArgs := slices.EqualFunc(call.Args(), fn.ValueType().Params(), func(arg llvm.Value, t llvm.Type) bool { return arg.Type() == t })
			if sameArgs && !fn.ValueType().IsVariadic() && ir.Redirect(call, fn, call.Args()) {
				continue
			}
			return pass.Errorf(call, "calls %s as `%s`, but device code for %s defines it as `%s`\n"+
				"note: check its declaration, and build both files the same way: from source, or from host-only IR",
				ir.Demangle(fn.Name()), call.CallType(), u.Target.Name, fn.ValueType())
		}
	}
	return nil
}

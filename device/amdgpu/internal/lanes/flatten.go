package lanes

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// stops says whether a lane may come to a cut while a function runs.
func (p *program) stops(fn llvm.Value) bool { return p.yields[fn] || p.meets[fn] }

// stoppingCallees lists the functions with cuts that a function calls directly.
func (p *program) stoppingCallees(fn llvm.Value) []llvm.Value {
	var callees []llvm.Value
	for _, call := range ir.Select(fn, llvm.Call) {
		if p.stops(call.Callee()) {
			callees = append(callees, call.Callee())
		}
	}
	return callees
}

// flatten brings every cut that some kernels reach into the kernel itself, or into a recursive function.
// A function that can't be inlined joins the roots, and so schedules its own lanes. It must not wait for lanes outside it.
func (p *program) flatten(kernels []llvm.Value) (roots, recursive []llvm.Value, err error) {
	for _, fn := range ir.Reach(kernels, func(fn llvm.Value) []llvm.Value { return p.callees[fn] }) {
		for _, call := range ir.Select(fn, llvm.Call) {
			if call.CalleeName() == "" {
				p.callDirectly(call)
			}
		}
	}
	for _, fn := range ir.Reach(kernels, p.stoppingCallees) {
		if fn.ValueType().IsVariadic() {
			p.fixArity(fn)
		}
	}
	for _, component := range ir.Components(kernels, p.stoppingCallees) {
		if ir.IsCycle(component, p.stoppingCallees) {
			recursive = append(recursive, component...)
		}
	}
	roots = kernels
	for changed := true; changed; {
		changed = false
		for _, fn := range slices.Concat(roots, recursive) {
			for _, call := range ir.Select(fn, llvm.Call) {
				switch callee := call.Callee(); {
				case !p.stops(callee), slices.Contains(recursive, callee), slices.Contains(roots, callee):
					continue
				case call.Attr(llvm.OnFunction, "alwaysinline") != 0:
					if p.yields[callee] {
						return nil, nil, pass.Errorf(call, "calls %s, which may wait for another thread but can't be inlined, as AMDGPU needs\nnote: a computed goto prevents that",
							ir.DescribeFunction(callee))
					}
					call.RemoveAttrs(llvm.OnFunction, "alwaysinline")
					roots = append(roots, callee)
				default:
					// The inliner deletes a function with this attribute, and the sets would then be stale.
					callee.RemoveAttrs(llvm.OnFunction, "alwaysinline")
					call.RemoveAttrs(llvm.OnFunction, "noinline")
					call.AddAttrs(llvm.OnFunction, llvm.NewAttr("alwaysinline"))
				}
				changed = true
			}
		}
		if err := ir.RunPasses(p.module, "always-inline"); err != nil {
			return nil, nil, err
		}
	}
	return roots, recursive, nil
}

// callDirectly has a call through a pointer first test for each function with cuts, and call that by name.
func (p *program) callDirectly(call llvm.Value) {
	callees := slices.DeleteFunc(slices.Clone(p.targets(call)), func(fn llvm.Value) bool { return !p.stops(fn) })
	if len(callees) == 0 {
		return
	}
	fn, after := call.Function(), call.Block()
	test := llvm.SplitBefore(call, "test")
	other := llvm.SplitBefore(call.Next(), "call.other")
	llvm.AtEnd(other).Jump(after)
	var result llvm.Value
	if call.IsUsed() {
		result = llvm.AtEnd(after).Phi(call.Type())
		call.ReplaceWith(result)
		result.AddIncoming(call, other)
	}
	for i, callee := range callees {
		direct, next := fn.AddBlock("call.direct"), other
		if i+1 < len(callees) {
			next = fn.AddBlock("test")
		}
		b := llvm.AtEnd(test)
		b.Branch(b.Compare(llvm.Equal, b.Convert(call.Callee(), callee.Type()), callee), direct, next)
		named := llvm.Before(call).Call(callee, call.Args()...)
		copyParamAttrs(named, call, len(call.Args()))
		named.MoveToEnd(direct)
		llvm.AtEnd(direct).Jump(after)
		if result != 0 {
			result.AddIncoming(named, direct)
		}
		test = next
	}
}

func copyParamAttrs(to, from llvm.Value, params int) {
	to.AddAttrs(llvm.OnResult, from.Attrs(llvm.OnResult)...)
	for i := range params {
		to.AddAttrs(llvm.OnParam(i), from.Attrs(llvm.OnParam(i))...)
	}
}

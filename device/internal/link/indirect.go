package link

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// IndirectCalls lets device code call through the host's pointer to
// an `indirect` function.
var IndirectCalls = pass.Pass{Name: "indirect-calls", When: hasIndirectFunctions, Run: indirectCalls}

func indirectCalls(u *pass.Unit) error {
	const lookup = "__llvm_omp_indirect_call_lookup"
	for _, fn := range ir.Definitions(u.Module) {
		for _, call := range fn.Instructions() {
			if op := call.Opcode(); op != llvm.Call && op != llvm.Invoke {
				continue
			}
			// These call their last argument, and the libraries are not yet linked.
			if name := call.CalleeName(); (name == "qsort" || name == "bsearch") && call.Callee().IsDeclaration() && len(call.Args()) > 0 {
				if last := len(call.Args()) - 1; !call.Operand(last).IsConstant() && ir.IsPointer(call.Operand(last)) {
					call.SetOperand(last, ir.CallNamed(llvm.Before(call), u.Module, lookup, ir.Ptr(), call.Operand(last)))
				}
			}
			if callee := call.Callee(); !callee.IsConstant() && callee.Kind() != llvm.InlineAsmKind && callee.CalleeName() != lookup {
				call.SetCallee(ir.CallNamed(llvm.Before(call), u.Module, lookup, ir.Ptr(), callee))
			}
		}
	}
	return nil
}

func hasIndirectFunctions(u *pass.Unit) bool {
	return slices.ContainsFunc(ir.Exports(u.Module), func(e ir.Export) bool { return e.Flags&ir.IndirectFlag != 0 })
}

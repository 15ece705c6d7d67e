package link

import (
	"fmt"
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// AddCallers gives each of a CPU image's kernels an entry point that unpacks
// its arguments, so that the runtime calls them all through one type.
var AddCallers = pass.Pass{Name: "add-callers", When: pass.OnCPU, Run: addCallers}

func addCallers(u *pass.Unit) error {
	graph := ir.NewGraph(u.Module, "")
	for i, kernel := range u.Kernels {
		k := &u.Manifest.Kernels[i]
		// The runtime need not prepare libomp for a kernel that never calls it.
		k.Mode = offload.Serial
		if slices.ContainsFunc(graph.Node(kernel).Reach(), func(n *ir.Node) bool { return slices.ContainsFunc(n.LibraryCalls, ir.IsRuntimeCall) }) {
			k.Mode = offload.SPMD
		}
		caller := u.Module.AddFunction(k.Name+".call", llvm.Signature(llvm.Void(), ir.Ptr()))
		b := llvm.AtEnd(caller.AddBlock("entry"))
		var args []llvm.Value
		for j, t := range kernel.ValueType().Params() {
			if kernel.Attr(llvm.OnParam(j), "byval") != 0 {
				return fmt.Errorf("%s takes a structure by value, which a kernel of the CPU device can't", describe(kernel))
			}
			args = append(args, b.Load(t, b.GEP(llvm.Int(8), caller.Params()[0], llvm.Int32(int64(k.Params[j].Offset)))))
		}
		b.Call(kernel, args...)
		b.Return()
		// Inlined into a caller with no debug information, the kernel would lose its own.
		kernel.RemoveAttrs(llvm.OnFunction, "alwaysinline")
		kernel.AddAttrs(llvm.OnFunction, llvm.NewAttr("noinline"))
		k.Symbol, u.Kernels[i] = caller.Name(), caller
	}
	return nil
}

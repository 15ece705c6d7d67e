package link

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FinishManifest adds what can be known only once dead code is gone.
var FinishManifest = pass.Pass{Name: "finish-manifest", Run: finishManifest}

func finishManifest(u *pass.Unit) error {
	m := u.Module
	if environment := m.Global(environmentName); environment != 0 && environment.IsUsed() {
		u.Manifest.Environment = environmentName
	}
	if !u.Target.GPU {
		return nil
	}
	graph := ir.NewGraph(m, "")
	// The optimiser may add a suffix to a function whose arguments it changes.
	is := func(name string) func(*ir.Node) bool {
		return func(n *ir.Node) bool { return strings.HasPrefix(n.Function.Name(), name) }
	}
	u.Manifest.Heap = slices.ContainsFunc(graph.Nodes, is("__offcc_heap_"))
	for i := range u.Manifest.Kernels {
		k := &u.Manifest.Kernels[i]
		reached := graph.Node(m.Function(k.Symbol)).Reach()
		k.Prints = slices.ContainsFunc(reached, is("__offcc_output_reserve"))
		k.DynamicStack = slices.ContainsFunc(reached, hasUnboundedStack)
	}
	return nil
}

func hasUnboundedStack(n *ir.Node) bool {
	return n.CallsIndirectly || n.IsRecursive() || slices.ContainsFunc(n.Allocas, func(alloca llvm.Value) bool {
		return !alloca.Operand(0).IsConstant() || alloca.Block() != n.Function.Entry()
	})
}

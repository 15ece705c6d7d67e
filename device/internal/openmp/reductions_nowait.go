package openmp

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// findUnjoined finds the `nowait` reductions whose threads can't meet to combine their copies: one
// may wait, before it gets there, for something that another does only after it has gone on.
func findUnjoined(m llvm.Module, all []*reduction) {
	var waits []llvm.Value
	signalling := map[llvm.Value]bool{}
	for _, fn := range ir.Definitions(m) {
		for _, inst := range fn.Instructions() {
			if signalling[fn] = signalling[fn] || maySignal(inst); mayAwait(inst) {
				waits = append(waits, inst)
			}
		}
	}
	if len(waits) == 0 {
		return
	}
	graph := ir.NewGraph(m, "")
	reachesSignal := func(fn llvm.Value) bool {
		return slices.ContainsFunc(graph.Node(fn).Reach(), func(n *ir.Node) bool { return signalling[n.Function] })
	}
	for _, r := range all {
		// One whose result is unused goes straight on to a reduction across teams, where its threads meet anyway.
		if !r.call.IsUsed() {
			continue
		}
		// In the reduction's own function, only a lock or a loop can wait.
		if r.acrossTeams || !slices.ContainsFunc(waits, func(inst llvm.Value) bool {
			return inst.Function() != r.call.Function() || isLockRoutine(inst.CalleeName()) || ir.InLoop(inst.Block())
		}) {
			continue
		}
		r.unjoined = slices.ContainsFunc(ir.Reach([]llvm.Value{r.call}, beforeBarrier), func(inst llvm.Value) bool {
			switch {
			case inst.Opcode() == llvm.Ret:
				return ir.IsPointedTo(inst.Function())
			case inst.Opcode() != llvm.Call || inst.Callee().Kind() == llvm.InlineAsmKind:
			case inst.Callee().Kind() != llvm.FunctionKind:
				return reachesSignal(inst.Function())
			case !inst.Callee().IsDeclaration():
				return reachesSignal(inst.Callee())
			}
			return maySignal(inst)
		})
	}
}

// beforeBarrier gives what may run next, in the function or its callers, unless the region's threads meet first.
func beforeBarrier(inst llvm.Value) []llvm.Value {
	switch {
	case inst.Opcode() == llvm.Ret:
		var next []llvm.Value
		for _, call := range ir.CallsOf(inst.Function()) {
			next = append(next, call.Next())
		}
		return next
	case inst.CalleeName() == "__kmpc_barrier", inst.CalleeName() == "__kmpc_cancel_barrier":
		return nil
	}
	return ir.Following(inst)
}

// synchronises finds what may both tell other threads something and learn something from them.
func synchronises(inst llvm.Value) bool {
	name := inst.CalleeName()
	return inst.Opcode() == llvm.Fence || isLockRoutine(name) || ir.HasPrefix(name, "__atomic_", "__sync_", "__kmpc_critical", "__kmpc_flush")
}

func maySignal(inst llvm.Value) bool {
	op := inst.Opcode()
	return op == llvm.AtomicRMW || op == llvm.CmpXchg || op == llvm.Store && inst.IsAtomicOrVolatile() || synchronises(inst)
}

func mayAwait(inst llvm.Value) bool {
	op := inst.Opcode()
	return (op == llvm.AtomicRMW || op == llvm.CmpXchg) && inst.IsUsed() || op == llvm.Load && inst.IsAtomicOrVolatile() || synchronises(inst)
}

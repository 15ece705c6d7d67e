package compat

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FlangLoops puts back what flang drops from a device's `do` construct. Each gets the barrier at its end, since
// the IR no longer says which had `nowait`. An ordered one becomes a single chunk, which runs in order.
var FlangLoops = pass.Pass{Name: "flang-loops", Run: func(u *pass.Unit) error {
	const body, trips, chunk = 1, 3, 5
	m := u.Module
	loops := ir.Calls(m, ir.LoopVariants("__kmpc_for_static_loop")...)
	if len(loops) == 0 {
		return nil
	}
	graph, ordered := ir.NewGraph(m, ""), map[llvm.Value]bool{}
	for _, call := range ir.Calls(m, "__kmpc_ordered") {
		ordered[call.Function()] = true
	}
	inChunk := map[llvm.Value]bool{}
	for _, loop := range loops {
		for _, n := range graph.Node(ir.Strip(loop.Operand(body))).Reach() {
			if ordered[n.Function] {
				loop.SetOperand(chunk, loop.Operand(trips))
				inChunk[n.Function] = true
			}
		}
		if !endsRegion(loop) {
			b, location := llvm.Before(loop.Next()), loop.Operand(0)
			ir.CallNamed(b, m, "__kmpc_barrier", llvm.Void(), location, ir.CallNamed(b, m, "__kmpc_global_thread_num", llvm.Int(32), location))
		}
	}
	// libomp would wait for the other threads' turns. Other loops still need these calls.
	for _, call := range ir.Calls(m, "__kmpc_ordered", "__kmpc_end_ordered") {
		if inChunk[call.Function()] {
			call.Delete()
		}
	}
	return nil
}}

// endsRegion says whether only jumps come between a call and the end of a parallel region, which is a barrier already.
func endsRegion(call llvm.Value) bool {
	next, seen := call.Next(), map[llvm.Block]bool{}
	for next == next.Block().Terminator() && len(next.Block().Successors()) == 1 && !seen[next.Block()] {
		seen[next.Block()] = true
		next = next.Block().Successors()[0].First()
	}
	return next.Opcode() == llvm.Ret &&
		!slices.ContainsFunc(call.Function().Users(), func(user llvm.Value) bool { return user.CalleeName() != "__kmpc_parallel_60" })
}

package openmp

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// TakeLocksInTurn makes a wavefront's lanes pass one at a time through each locked
// stretch of code. In lockstep, the lane that won the lock would otherwise wait
// for ever for the lanes that spin on it.
//
// A lock that can't be rewritten is left to the runtime, which stops the kernel with a
// message if a lane would wait for its own wavefront. It can't tell that of `critical`.
var TakeLocksInTurn = pass.Pass{Name: "take-locks-in-turn", When: func(u *pass.Unit) bool { return u.Target.Lockstep }, Run: func(u *pass.Unit) error {
	m := u.Module
	criticals := []string{"__kmpc_critical", "__kmpc_critical_with_hint"}
	for _, acquire := range ir.Calls(m, criticals...) {
		if release, ok := findRelease(acquire, criticals, "__kmpc_end_critical"); !ok || release != 0 && !takeTurns(acquire, release, nil) {
			return pass.Errorf(acquire, "has a critical construct without one start and one end, which a wavefront's lanes can't pass in turn")
		}
	}
	var reachesBarrier map[llvm.Value]bool
	for _, pair := range [][]string{{"omp_set_lock", "omp_unset_lock"}, {"omp_set_nest_lock", "omp_unset_nest_lock"}} {
		for _, acquire := range ir.Calls(m, pair[0]) {
			if reachesBarrier == nil {
				reachesBarrier = findBarriers(m)
			}
			if release, ok := findRelease(acquire, pair[:1], pair[1]); ok && release != 0 {
				takeTurns(acquire, release, reachesBarrier)
			}
		}
	}
	return nil
}}

// findBarriers finds the functions that may wait for the rest of their region's threads.
func findBarriers(m llvm.Module) map[llvm.Value]bool {
	callers := map[llvm.Value][]llvm.Value{}
	var waiting []llvm.Value
	for _, node := range ir.NewGraph(m, ParallelEntry).Nodes {
		for _, callee := range node.Callees {
			callers[callee.Function] = append(callers[callee.Function], node.Function)
		}
		for _, call := range node.LibraryCalls {
			if ir.HasPrefix(call.CalleeName(), "__kmpc_barrier", "__kmpc_cancel_barrier", "__kmpc_copyprivate", "__kmpc_dispatch_init", "__kmpc_nvptx_") {
				waiting = append(waiting, call.Callee(), node.Function)
			}
		}
	}
	found := map[llvm.Value]bool{}
	for _, fn := range ir.Reach(waiting, func(fn llvm.Value) []llvm.Value { return callers[fn] }) {
		found[fn] = true
	}
	return found
}

// findRelease finds the call that ends every path from acquire. That is 0 if all paths end the kernel.
func findRelease(acquire llvm.Value, acquires []string, release string) (llvm.Value, bool) {
	var found llvm.Value
	depths := map[llvm.Block]int{}
	var walk func(inst llvm.Value, depth int) bool
	walk = func(inst llvm.Value, depth int) bool {
		block := inst.Block()
		for ; inst != 0; inst = inst.Next() {
			switch name := inst.CalleeName(); {
			case inst == acquire, inst.Opcode() == llvm.Ret:
				return false
			case slices.Contains(acquires, name):
				depth++
			case name == release && depth > 1:
				depth--
			case name == release:
				unique := found == 0 || found == inst
				found = inst
				return unique
			}
		}
		for _, next := range block.Successors() {
			before, seen := depths[next]
			depths[next] = depth
			if seen && before != depth || !seen && !walk(next.First(), depth) {
				return false
			}
		}
		return true
	}
	ok := walk(acquire.Next(), 1)
	return found, ok
}

// takeTurns wraps the code from acquire to release in a loop over the active lanes. It
// fails if that code has another way in, or may call a function that waits for all lanes.
func takeTurns(acquire, release llvm.Value, waits map[llvm.Value]bool) bool {
	fn, m := acquire.Function(), acquire.Function().Module()
	before := llvm.SplitBefore(acquire, "lock.before")
	llvm.AtEnd(before).Jump(acquire.Block())
	after := release.Block()
	last := llvm.SplitBefore(release.Next(), "lock.last")
	llvm.AtEnd(last).Jump(after)
	first := acquire.Block()

	stretch := ir.Reach([]llvm.Block{first}, func(b llvm.Block) []llvm.Block {
		if b == last {
			return nil
		}
		return b.Successors()
	})
	inside := func(b llvm.Block) bool { return slices.Contains(stretch, b) }
	for _, b := range fn.Blocks() {
		if b != before && !inside(b) && slices.ContainsFunc(b.Successors(), inside) {
			return false
		}
		if inside(b) && slices.ContainsFunc(b.Instructions(), func(inst llvm.Value) bool {
			// A call through a pointer is to one of the function's own callees.
			return inst.Opcode() == llvm.Call && (waits[inst.Callee()] || inst.CalleeName() == "" && waits[fn])
		}) {
			return false
		}
	}
	for _, b := range stretch {
		for _, inst := range b.Instructions() {
			spillOutside(inst, inside, release)
		}
	}

	turn, next := fn.AddBlock("lock.turn"), fn.AddBlock("lock.next")
	all := ir.CallNamed(llvm.Before(before.Terminator()), m, "__kmpc_warp_active_thread_mask", llvm.Int(64))
	before.Terminator().SetSuccessor(0, turn)
	last.Terminator().SetSuccessor(0, next)

	b := llvm.AtEnd(turn)
	waiting := b.Phi(llvm.Int(64))
	mine := ir.CallNamed(b, m, "__offcc_is_first_of", llvm.Int(32), waiting)
	b.Branch(b.Compare(llvm.NotEqual, mine, llvm.Int32(0)), first, next)

	b = llvm.AtEnd(next)
	ir.CallNamed(b, m, "__kmpc_syncwarp", llvm.Void(), all)
	rest := b.Binary(llvm.And, waiting, b.Binary(llvm.Sub, waiting, llvm.Int64(1)))
	b.Branch(b.Compare(llvm.NotEqual, rest, llvm.Int64(0)), turn, after)
	waiting.AddIncoming(all, before)
	waiting.AddIncoming(rest, next)
	return true
}

// spillOutside passes a value through an alloca to its users after the locked
// stretch, which the loop's other turns reach without computing it.
func spillOutside(inst llvm.Value, inside func(llvm.Block) bool, release llvm.Value) {
	var spill llvm.Value
	for _, user := range inst.Users() {
		if inside(user.Block()) {
			continue
		}
		if spill == 0 {
			spill = ir.NewAlloca(inst.Function(), inst.Type(), 0)
			llvm.Before(release).Store(inst, spill)
		}
		for i, operand := range user.Operands() {
			if operand != inst {
				continue
			}
			at := user
			if user.Opcode() == llvm.Phi {
				at = user.IncomingBlock(i).Terminator()
			}
			user.SetOperand(i, llvm.Before(at).Load(inst.Type(), spill))
		}
	}
}

package openmp

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// takeLocksInTurn makes a wavefront's lanes pass one at a time through each
// locked stretch of code. In lockstep, the lane that won the lock would
// otherwise wait for ever for the lanes that spin on it.
func takeLocksInTurn(m llvm.Module) {
	for _, pair := range [][]string{
		{"__kmpc_end_critical", "__kmpc_critical", "__kmpc_critical_with_hint"},
		{"omp_unset_lock", "omp_set_lock"},
		{"omp_unset_nest_lock", "omp_set_nest_lock"},
	} {
		for _, acquire := range ir.Calls(m, pair[1:]...) {
			if release := findRelease(acquire, pair[1:], pair[0]); release != 0 {
				takeTurns(acquire, release)
			}
		}
	}
}

// findRelease finds the call that ends every path from acquire, if one does.
func findRelease(acquire llvm.Value, acquires []string, release string) llvm.Value {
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
	if !walk(acquire.Next(), 1) {
		return 0
	}
	return found
}

// takeTurns wraps the code from acquire to release in a loop over the active lanes.
func takeTurns(acquire, release llvm.Value) {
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
			return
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
}

// spillOutside passes a value through a slot to its users after the locked
// stretch, which the loop's other turns reach without computing it.
func spillOutside(inst llvm.Value, inside func(llvm.Block) bool, release llvm.Value) {
	var slot llvm.Value
	for _, user := range inst.Users() {
		if inside(user.Block()) {
			continue
		}
		if slot == 0 {
			slot = ir.Slot(inst.Function(), inst.Type(), 0)
			llvm.Before(release).Store(inst, slot)
		}
		for i, operand := range user.Operands() {
			if operand != inst {
				continue
			}
			at := user
			if user.Opcode() == llvm.Phi {
				at = user.IncomingBlock(i).Terminator()
			}
			user.SetOperand(i, llvm.Before(at).Load(inst.Type(), slot))
		}
	}
}

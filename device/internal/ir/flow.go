package ir

import (
	"slices"

	"github.com/offcc/offcc/internal/ir/llvm"
)

// A Flow is a function's graph of the blocks that can run. It holds until an edge changes.
type Flow struct {
	// Order is reverse postorder: only an edge that closes a loop leads backward.
	Order        []llvm.Block
	Position     map[llvm.Block]int
	Predecessors map[llvm.Block][]llvm.Block
}

// NewFlow builds a function's graph.
func NewFlow(fn llvm.Value) *Flow {
	f := &Flow{Predecessors: map[llvm.Block][]llvm.Block{}}
	f.Order, f.Position = reversePostorder(fn.Entry(), llvm.Block.Successors)
	for _, block := range f.Order {
		for _, next := range block.Successors() {
			f.Predecessors[next] = append(f.Predecessors[next], block)
		}
	}
	return f
}

func reversePostorder(root llvm.Block, next func(llvm.Block) []llvm.Block) (order []llvm.Block, position map[llvm.Block]int) {
	position = map[llvm.Block]int{}
	var visit func(llvm.Block)
	visit = func(block llvm.Block) {
		if _, seen := position[block]; seen {
			return
		}
		position[block] = 0
		for _, other := range next(block) {
			visit(other)
		}
		order = append(order, block)
	}
	visit(root)
	slices.Reverse(order)
	for i, block := range order {
		position[block] = i
	}
	return order, position
}

// Latches lists the blocks whose edges to a block close a loop.
func (f *Flow) Latches(block llvm.Block) []llvm.Block {
	return slices.DeleteFunc(slices.Clone(f.Predecessors[block]), func(from llvm.Block) bool { return f.Position[from] < f.Position[block] })
}

// PostDominators gives, for each block, the nearest other that lies on all its
// ways to a return, or 0. Ways that never return don't count.
func (f *Flow) PostDominators() map[llvm.Block]llvm.Block {
	const exit = llvm.Block(0)
	returns := func(block llvm.Block) bool { return block.Terminator().Opcode() == llvm.Ret }
	order, position := reversePostorder(exit, func(block llvm.Block) []llvm.Block {
		if block == exit {
			return slices.DeleteFunc(slices.Clone(f.Order), func(b llvm.Block) bool { return !returns(b) })
		}
		return f.Predecessors[block]
	})
	nearest := map[llvm.Block]llvm.Block{}
	common := func(a, b llvm.Block) llvm.Block {
		for a != b {
			if position[a] > position[b] {
				a = nearest[a]
			} else {
				b = nearest[b]
			}
		}
		return a
	}
	for changed := true; changed; {
		changed = false
		for _, block := range order[1:] {
			found := exit
			for i, next := range slices.DeleteFunc(block.Successors(), func(b llvm.Block) bool { _, known := nearest[b]; return !known }) {
				if i == 0 {
					found = next
				}
				found = common(found, next)
			}
			if old, known := nearest[block]; !known || old != found {
				nearest[block], changed = found, true
			}
		}
	}
	return nearest
}

// Between lists the blocks that control can reach from some, themselves included, without entering another.
func Between(from []llvm.Block, end llvm.Block) []llvm.Block {
	return Reach(from, func(block llvm.Block) []llvm.Block {
		return slices.DeleteFunc(block.Successors(), func(next llvm.Block) bool { return next == end })
	})
}

// StartBlock makes an instruction the first of its block, which then has a new one before it. The function has no phis.
func StartBlock(inst llvm.Value) {
	if block := inst.Block(); inst != block.First() {
		llvm.AtEnd(llvm.SplitBefore(inst, "")).Jump(block)
	}
}

// Following gives the instructions that may run straight after one.
func Following(inst llvm.Value) (next []llvm.Value) {
	if inst.Next() != 0 {
		return []llvm.Value{inst.Next()}
	}
	for _, block := range inst.Block().Successors() {
		next = append(next, block.First())
	}
	return next
}

package nvptx

import (
	"fmt"
	"math"
	"slices"

	"github.com/offcc/offcc/internal/format/ptx"
	"github.com/offcc/offcc/runtime/internal/emu"
)

// A jump is an edge of the flow graph, completed once the body is compiled.
type jump struct {
	from  int32
	label *ptx.Label
	to    int32
}

func (c *compiler) jumpTo(o *ptx.Operand) *jump {
	if o.Kind != ptx.LabelOperand || o.Symbol.Label.Targets != nil || o.Symbol.Label.Prototype != nil {
		c.fail("the target is not a label in the code")
		return nil
	}
	j := &jump{from: int32(len(c.code)), label: o.Symbol.Label}
	c.jumps = append(c.jumps, j)
	return j
}

func (w *warp) jump(j *jump, lanes laneMask) {
	if j.to <= j.from { // every loop has a jump that goes back in the text
		w.noteLoop(lanes)
	}
	if lanes == w.lanes {
		w.pc = j.to
		return
	}
	w.lanes &^= lanes
	w.enqueue(strand{w.frame, j.to, lanes})
}

// transfer emits an op after which its lanes do not reach the next.
func (c *compiler) transfer(run executeFunc) {
	if c.in.Guard == nil {
		c.deadEnds = append(c.deadEnds, int32(len(c.code)))
	}
	c.control(run)
}

func (c *compiler) branch() {
	c.flag("uni")
	c.operands(1)
	j := c.jumpTo(c.operand(0))
	c.transfer(func(w *warp, lanes laneMask) error {
		w.jump(j, lanes)
		return nil
	})
}

func (c *compiler) branchIndexed() {
	c.require("idx")
	c.flag("uni")
	c.operands(2)
	index := c.src(0, ptx.U32)
	table := c.operand(1)
	if table.Kind != ptx.LabelOperand || table.Symbol.Label.Targets == nil {
		c.fail("the second operand must name a .branchtargets directive")
		return
	}
	var jumps []*jump
	for i := range table.Symbol.Label.Targets {
		jumps = append(jumps, c.jumpTo(&table.Symbol.Label.Targets[i]))
	}
	c.transfer(func(w *warp, lanes laneMask) error {
		for lanes != 0 {
			i, same := w.vector(index).agreeing(lanes, math.MaxUint32)
			if i >= uint64(len(jumps)) {
				return emu.LaneFault(same.first(), fmt.Errorf("%w: branch to entry %d of a table of %d", emu.ErrBadAccess, i, len(jumps)))
			}
			w.jump(jumps[i], same)
			lanes &^= same
		}
		return nil
	})
}

// A basicBlock is ops [start, end) of a function.
type basicBlock struct {
	start, end int32
	successors []*basicBlock
	// The state of Tarjan's algorithm: number is 0 before a visit, and
	// MaxInt for a block that is finished or outside the part being ordered.
	number, low int
}

// link resolves jumps, and ranks the ops.
func (c *compiler) link(opOf []int32) {
	code := c.code
	for _, j := range c.jumps {
		if j.to = opOf[j.label.Index]; j.to > 0 {
			code[j.to-1].last = true
		}
	}
	var blocks []*basicBlock
	blockOf := make([]*basicBlock, len(code))
	for pc := range int32(len(code)) {
		if pc == 0 || code[pc-1].last {
			blocks = append(blocks, &basicBlock{start: pc})
		}
		blockOf[pc] = blocks[len(blocks)-1]
		blockOf[pc].end = pc + 1
	}
	for _, j := range c.jumps {
		blockOf[j.from].successors = append(blockOf[j.from].successors, blockOf[j.to])
	}
	for _, b := range blocks {
		if _, dead := slices.BinarySearch(c.deadEnds, b.end-1); !dead {
			b.successors = append(b.successors, blockOf[b.end])
		}
	}
	order(blocks, 0)
	var rank int32
	for _, b := range blocks {
		for pc := b.start; pc < b.end; pc++ {
			code[pc].rank = rank
			rank++
		}
	}
}

// maxLoopDepth bounds the work of ordering. Deeper loops still run correctly.
const maxLoopDepth = 32

// order sorts blocks so that each comes after all that lead to it, back edges
// aside, and each loop is contiguous: Bourdoncle's weak topological order.
// Threads that always run the earliest block then meet where their paths do,
// wherever the text puts that block.
func order(blocks []*basicBlock, depth int) {
	for _, b := range blocks {
		b.number = 0
	}
	var s componentSearch
	for _, b := range blocks {
		if b.number == 0 {
			s.visit(b)
		}
	}
	sorted := blocks[:0]
	for _, component := range slices.Backward(s.components) {
		if len(component) > 2 && depth < maxLoopDepth {
			order(component[1:], depth+1) // without its head, a loop falls apart
		}
		sorted = append(sorted, component...)
	}
}

// A componentSearch finds strongly connected components, the last first.
type componentSearch struct {
	count      int
	stack      []*basicBlock
	components [][]*basicBlock
}

func (s *componentSearch) visit(b *basicBlock) {
	s.count++
	b.number, b.low = s.count, s.count
	start := len(s.stack)
	s.stack = append(s.stack, b)
	for _, next := range b.successors {
		if next.number == 0 {
			s.visit(next)
		}
		if next.number != math.MaxInt {
			b.low = min(b.low, next.low)
		}
	}
	if b.low == b.number {
		for _, member := range s.stack[start:] {
			member.number = math.MaxInt
		}
		s.components = append(s.components, slices.Clone(s.stack[start:]))
		s.stack = s.stack[:start]
	}
}

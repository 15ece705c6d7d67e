package openmp

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// findStretches decides what the leader runs alone. It takes whole each loop or
// choice that needs it and holds no meeting, so that those cost no barriers inside.
func (g *guard) findStretches() {
	g.alone = map[llvm.Value]bool{}
	for _, inst := range g.fn.Instructions() {
		if g.isMeeting(inst) || inst.Next() == 0 && len(inst.Block().Successors()) != 1 {
			ir.StartBlock(inst)
		}
	}
	flow := ir.NewFlow(g.fn)
	after := flow.PostDominators()
	taken := map[llvm.Block]bool{}
	var straight []llvm.Block
	for _, block := range flow.Order[1:] {
		if taken[block] {
			continue
		}
		if whole := g.construct(flow, after, block); slices.ContainsFunc(whole.instructions(), g.needsLeader) {
			g.stretches = append(g.stretches, stretch{whole})
			for _, inst := range whole.instructions() {
				g.alone[inst], taken[inst.Block()] = true, true
			}
			continue
		}
		g.markStraight(block)
		straight = append(straight, block)
	}
	for _, block := range slices.Backward(straight) {
		g.markFeeders(block)
	}
	for _, block := range straight {
		g.cutRuns(block)
	}
}

// needsLeader says whether an instruction has an effect, or a result that might differ between threads.
func (g *guard) needsLeader(inst llvm.Value) bool {
	read, written, known := accesses(inst)
	return g.debugged || !known || len(g.replicasAt(read))+len(g.replicasAt(written)) < len(read)+len(written) || g.usesLeadersValue(inst)
}

// usesLeadersValue counts as the leader's the addresses of its own variables.
func (g *guard) usesLeadersValue(inst llvm.Value) bool {
	return slices.ContainsFunc(inst.Operands(), func(v llvm.Value) bool {
		return g.alone[v] || v.Opcode() == llvm.Alloca && !g.replicas[v]
	})
}

// construct gives the loop or choice that starts at a block, if it has one way in and holds no meeting.
func (g *guard) construct(flow *ir.Flow, after map[llvm.Block]llvm.Block, first llvm.Block) section {
	latches := flow.Latches(first)
	if len(latches) == 0 && len(first.Successors()) < 2 {
		return nil
	}
	var blocks section
	inside := map[llvm.Block]bool{}
	isOutside := func(block llvm.Block) bool { return !inside[block] }
	for from := first; from == first || slices.ContainsFunc(latches, isOutside); from = after[from] {
		if after[from] == 0 || inside[after[from]] {
			return nil
		}
		for _, block := range ir.Between([]llvm.Block{from}, after[from]) {
			// A meeting is the first instruction of its block.
			if g.isMeeting(block.First()) {
				return nil
			}
			if !inside[block] {
				inside[block], blocks = true, append(blocks, block)
			}
		}
	}
	for _, block := range blocks[1:] {
		if slices.ContainsFunc(flow.Predecessors[block], isOutside) {
			return nil
		}
	}
	return blocks
}

// markStraight leaves to the leader what needs it in a block, and what depends on that.
func (g *guard) markStraight(block llvm.Block) {
	stale := map[llvm.Value]bool{}
	for _, inst := range block.Instructions() {
		if inst.Next() == 0 || g.isMeeting(inst) {
			continue
		}
		read, written, _ := accesses(inst)
		if g.needsLeader(inst) || slices.ContainsFunc(g.replicasAt(read), func(replica llvm.Value) bool { return stale[replica] }) {
			g.alone[inst] = true
			for _, replica := range g.replicasAt(written) {
				stale[replica] = true
			}
		}
	}
}

// markFeeders leaves to the leader the values that only it uses.
func (g *guard) markFeeders(block llvm.Block) {
	for _, inst := range slices.Backward(block.Instructions()) {
		if _, written, _ := accesses(inst); inst.IsUsed() && len(written) == 0 && !g.isMeeting(inst) &&
			!slices.ContainsFunc(inst.Users(), func(user llvm.Value) bool { return !g.alone[user] }) {
			g.alone[inst] = true
		}
	}
}

// cutRuns makes a section of each run of the leader's instructions in a block.
func (g *guard) cutRuns(block llvm.Block) {
	var runs stretch
	var first llvm.Value
	for _, inst := range block.Instructions() {
		switch {
		case g.alone[inst] && first == 0:
			ir.StartBlock(inst)
			first = inst
		case !g.alone[inst] && first != 0:
			ir.StartBlock(inst)
			runs, first = append(runs, section{first.Block()}), 0
		}
	}
	if len(runs) > 0 {
		g.stretches = append(g.stretches, runs)
	}
}

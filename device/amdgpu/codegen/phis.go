package codegen

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// GuardPhis puts an empty block between each phi and a block that computes its value.
// StructurizeCFG would hoist a free instruction out of that block, and give its value to other paths too.
var GuardPhis = pass.Pass{Name: "guard-phis", When: pass.Needs(workaround.StructurizeHoist), Run: guardPhis}

func guardPhis(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		feeders := map[llvm.Block]map[llvm.Block]bool{}
		for _, block := range fn.Blocks() {
			next := block.Successors()
			if len(next) != 1 {
				continue
			}
			if feeders[next[0]] == nil {
				feeders[next[0]] = feedersOf(next[0])
			}
			if feeders[next[0]][block] {
				moveBranchOn(block)
			}
		}
	}
	return nil
}

// feedersOf gives the blocks that compute the values which a block's phis take.
func feedersOf(block llvm.Block) map[llvm.Block]bool {
	feeders := map[llvm.Block]bool{}
	for _, phi := range phisOf(block) {
		for _, v := range phi.Operands() {
			if v.Kind() == llvm.InstructionKind && v.Opcode() != llvm.Phi {
				feeders[v.Block()] = true
			}
		}
	}
	return feeders
}

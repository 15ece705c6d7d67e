package codegen

import (
	"slices"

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
		for _, block := range fn.Blocks() {
			if next := block.Successors(); len(next) == 1 && feedsPhi(block, next[0]) {
				moveBranchOn(block)
			}
		}
	}
	return nil
}

// feedsPhi says whether a phi takes a value that block computes.
func feedsPhi(block, next llvm.Block) bool {
	isOwn := func(v llvm.Value) bool {
		return v.Kind() == llvm.InstructionKind && v.Block() == block && v.Opcode() != llvm.Phi
	}
	return slices.ContainsFunc(phisOf(next), func(phi llvm.Value) bool { return slices.ContainsFunc(phi.Operands(), isOwn) })
}

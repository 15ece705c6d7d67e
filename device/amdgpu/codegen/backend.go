package codegen

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// StartBackEnd runs the back end up to StructurizeCFG. Its early passes make `or`s
// that SplitWideOrs must see, and would merge away the blocks that the other two add.
var StartBackEnd = pass.Pass{Name: "start-back-end", VerifyFirst: true, Run: startBackEnd, When: func(u *pass.Unit) bool {
	return u.Target.Needs(workaround.StructurizeHoist) || u.Target.Needs(workaround.BranchSCC) || u.Target.Needs(workaround.WideOr)
}}

func startBackEnd(u *pass.Unit) error {
	// The last pass before StructurizeCFG that can be named and can move instructions.
	return runBackEnd(u, "amdgpu-unify-divergent-exit-nodes")
}

// runBackEnd goes on from where the back end has stopped, up to the pass named.
func runBackEnd(u *pass.Unit, last string) error {
	machine, err := u.Machine()
	if err != nil {
		return err
	}
	done := u.BackEndDone
	u.BackEndDone = last
	return machine.RunBackEnd(u.Module, done, last)
}

func phisOf(block llvm.Block) []llvm.Value {
	var phis []llvm.Value
	for inst := block.First(); inst.Opcode() == llvm.Phi; inst = inst.Next() {
		phis = append(phis, inst)
	}
	return phis
}

// moveBranchOn moves a block's branch to a new block after it, and returns the branch.
func moveBranchOn(from llvm.Block) llvm.Value {
	branch, guard := from.Terminator(), from.Function().AddBlock("guard")
	guard.MoveAfter(from)
	// Replacing a block renames it in its successors' phis too. The guard has no successors yet, so the way back leaves those renamed.
	llvm.Value(from).ReplaceWith(llvm.Value(guard))
	llvm.Value(guard).ReplaceWith(llvm.Value(from))
	llvm.Before(branch).Jump(guard)
	branch.MoveToEnd(guard)
	if !slices.Contains(guard.Successors(), from) {
		return branch
	}
	// That misses a loop of one block. The C API can't change a phi's blocks, so each is made again.
	for _, old := range phisOf(from) {
		phi := llvm.Before(old).Phi(old.Type())
		for i, value := range old.Operands() {
			source := old.IncomingBlock(i)
			if source == from {
				source = guard
			}
			phi.AddIncoming(value, source)
		}
		ir.Replace(old, phi)
	}
	return branch
}

package link

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// guardBackEnd works around two faults of LLVM 22.1's AMDGPU back end by adding
// blocks, which its own early passes would merge away. So it runs those passes
// first, and has the next Emit resume after them.
func guardBackEnd(machine llvm.Machine, m llvm.Module, t *target.Traits) error {
	if !t.Structurises {
		return nil
	}
	// The last pass before StructurizeCFG that can be named and can move instructions.
	const seam = "amdgpu-unify-divergent-exit-nodes"
	llvm.SetOptions("-start-after=", "-stop-after="+seam)
	_, err := machine.Emit(m, llvm.Assembly)
	llvm.SetOptions("-stop-after=", "-start-after="+seam)
	for _, fn := range ir.Definitions(m) {
		for _, block := range fn.Blocks() {
			switch next := block.Successors(); {
			case len(next) == 1 && feedsPhi(block, next[0]):
				// StructurizeCFG hoists a free instruction out of such a block,
				// and then gives its value to other paths too.
				moveBranchOn(block)
			case len(next) == 2 && sharesItsCompare(block):
				shieldBranch(moveBranchOn(block))
			}
		}
	}
	return err
}

func phisOf(block llvm.Block) []llvm.Value {
	var phis []llvm.Value
	for inst := block.First(); inst.Opcode() == llvm.Phi; inst = inst.Next() {
		phis = append(phis, inst)
	}
	return phis
}

// feedsPhi says whether a phi takes a value that block computes.
func feedsPhi(block, next llvm.Block) bool {
	isOwn := func(v llvm.Value) bool {
		return v.Kind() == llvm.InstructionKind && v.Block() == block && v.Opcode() != llvm.Phi
	}
	return slices.ContainsFunc(phisOf(next), func(phi llvm.Value) bool { return slices.ContainsFunc(phi.Operands(), isOwn) })
}

// sharesItsCompare says whether the comparison that a block branches on may also
// serve a select: directly, or as part of another operation on the same value.
func sharesItsCompare(block llvm.Block) bool {
	branch := block.Terminator()
	if branch.Opcode() != llvm.Br {
		return false
	}
	compare := branch.Operand(0)
	if compare.Opcode() == llvm.Xor {
		compare = compare.Operand(0)
	}
	if op := compare.Opcode(); op != llvm.ICmp && op != llvm.FCmp {
		return false
	}
	// Many operations on wider values expand to a comparison and a select.
	if len(compare.Users()) > 1 || compare.Operand(0).Type() != llvm.Int(32) {
		return true
	}
	return slices.ContainsFunc(compare.Operands(), func(v llvm.Value) bool {
		return !v.IsConstant() && slices.ContainsFunc(v.Users(), func(user llvm.Value) bool {
			return user != compare && (user.Opcode() == llvm.ICmp || ir.IsIntrinsic(user.CalleeName()))
		})
	})
}

// shieldBranch keeps SIPreEmitPeephole from deleting the s_and before a branch
// while a select needs its SCC (llvm-project issue 215745). That pass looks back
// over fewer than five instructions, and these take no space.
func shieldBranch(branch llvm.Value) {
	for range 5 {
		ir.CallNamed(llvm.Before(branch), branch.Function().Module(), "llvm.amdgcn.sched.barrier", llvm.Void(), llvm.Int32(0))
	}
}

// moveBranchOn moves a block's branch to a new block after it, and returns the branch.
func moveBranchOn(from llvm.Block) llvm.Value {
	branch, successors := from.Terminator(), from.Successors()
	guard := from.Function().AddBlock("guard")
	guard.MoveAfter(from)
	llvm.Before(branch).Jump(guard)
	branch.MoveToEnd(guard)
	for _, to := range slices.Compact(successors) {
		// The C API can't change a phi's blocks, so each is made again.
		for _, old := range phisOf(to) {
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
	}
	return branch
}

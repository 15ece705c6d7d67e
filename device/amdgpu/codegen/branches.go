package codegen

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// ShieldBranches keeps SIPreEmitPeephole from deleting the s_and before a branch
// while a select needs its SCC (llvm-project issue 215745).
var ShieldBranches = pass.Pass{Name: "shield-branches", When: pass.Needs(workaround.BranchSCC), Run: shieldBranches}

func shieldBranches(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		for _, block := range fn.Blocks() {
			if len(block.Successors()) != 2 || !sharesItsCompare(block) {
				continue
			}
			branch := moveBranchOn(block)
			// The peephole looks back over fewer than five instructions, and these take no space.
			for range 5 {
				ir.CallNamed(llvm.Before(branch), u.Module, "llvm.amdgcn.sched.barrier", llvm.Void(), llvm.Int32(0))
			}
		}
	}
	return nil
}

// sharesItsCompare says whether the comparison that a block branches on may also
// serve a select: directly, or as part of another operation on the same value.
func sharesItsCompare(block llvm.Block) bool {
	compare := block.Terminator().Operand(0)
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

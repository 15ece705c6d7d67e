package codegen

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// ShieldBranches keeps SIPreEmitPeephole from deleting the s_and before a branch
// while a select needs its SCC (llvm-project issue 215745). It does not look for that select,
// since the back end makes comparisons and selects of its own, and merges those that are alike.
var ShieldBranches = pass.Pass{Name: "shield-branches", When: pass.Needs(workaround.BranchSCC), Run: shieldBranches}

func shieldBranches(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		for _, block := range fn.Blocks() {
			if len(block.Successors()) != 2 || comparesScalars(block.Terminator().Operand(0)) {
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

// comparesScalars says whether a condition is sure to be an s_cmp. A branch on that has no s_and.
func comparesScalars(condition llvm.Value) bool {
	return condition.Opcode() == llvm.ICmp && condition.Operand(0).Type() == llvm.Int(32) &&
		isScalar(condition.Operand(0)) && isScalar(condition.Operand(1))
}

// isScalar holds for numbers and for a kernel's arguments, which are loaded into scalar registers.
func isScalar(v llvm.Value) bool {
	switch v.Opcode() {
	case llvm.Trunc:
		return isScalar(v.Operand(0))
	case llvm.ExtractElement:
		return isScalar(v.Operand(0)) && v.Operand(1).IsConstant()
	case llvm.Load:
		address := v.Operand(0)
		if address.Opcode() == llvm.GEP && len(address.Operands()) == 2 && address.Operand(1).IsConstant() {
			address = address.Operand(0)
		}
		return address.CalleeName() == "llvm.amdgcn.kernarg.segment.ptr" && v.Align() >= 4 && v.Function().Module().SizeOf(v.Type())%4 == 0
	}
	_, isNumber := v.Int()
	return isNumber
}

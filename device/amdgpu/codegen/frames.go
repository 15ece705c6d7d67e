package codegen

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// HideFrameOffsets hides a local's place in the frame where something may be subtracted from its generic address.
// LLVM folds the two in the low word's addition, and so loses the carry that the high word's needs.
var HideFrameOffsets = pass.Pass{Name: "hide-frame-offsets", When: pass.Needs(workaround.FrameCarry), Run: func(u *pass.Unit) error {
	word := llvm.Int(32)
	for _, fn := range ir.Definitions(u.Module) {
		for _, cast := range fn.Instructions() {
			if cast.Opcode() != llvm.AddrSpaceCast && !ir.HasPrefix(cast.CalleeName(), "llvm.amdgcn.addrspacecast.nonnull.") {
				continue
			}
			local := cast.Operand(0)
			if cast.Type() != ir.Ptr() || ir.Base(local).Opcode() != llvm.Alloca || !slices.ContainsFunc(ir.Reach([]llvm.Value{cast}, arithmeticOn), stepsBack) {
				continue
			}
			b := llvm.Before(cast)
			// Outside a pixel shader this is a copy, but it becomes one only after operands have been folded.
			cast.SetOperand(0, b.Convert(ir.CallNamed(b, u.Module, "llvm.amdgcn.softwqm.i32", word, b.Convert(local, word)), local.Type()))
		}
	}
	return nil
}}

func arithmeticOn(v llvm.Value) []llvm.Value {
	return slices.DeleteFunc(v.Users(), func(user llvm.Value) bool {
		return !user.IsCast() && !slices.Contains([]llvm.Opcode{llvm.GEP, llvm.Add, llvm.Sub, llvm.Select, llvm.Phi}, user.Opcode())
	})
}

// stepsBack also finds the constant in an index such as i - 1, which the back end may add first.
// Outside a kernel, a variable is at risk too, since the frame's start takes an addition of its own.
func stepsBack(inst llvm.Value) bool {
	if op := inst.Opcode(); !inst.Function().CallConv().IsKernel() && (op == llvm.Add || op == llvm.Sub || op == llvm.GEP) &&
		len(slices.DeleteFunc(inst.Operands(), llvm.Value.IsConstant)) > 1 {
		return true
	}
	switch inst.Opcode() {
	case llvm.Sub:
		return inst.Operand(1).IsConstant()
	case llvm.Add, llvm.GEP:
		return slices.ContainsFunc(inst.Operands(), func(operand llvm.Value) bool {
			return isNegative(operand) || operand.Opcode() == llvm.Add && isNegative(operand.Operand(1))
		})
	}
	return false
}

func isNegative(v llvm.Value) bool {
	n, constant := v.Int()
	return constant && n < 0
}

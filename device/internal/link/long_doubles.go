package link

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// CarryLongDoubles makes an integer of each long double that is only stored or printed. No GPU has that type.
var CarryLongDoubles = pass.Pass{Name: "carry-long-doubles", When: pass.OnGPU, Run: func(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		for _, inst := range slices.DeleteFunc(fn.Instructions(), func(inst llvm.Value) bool {
			return inst.Opcode() != llvm.Store && !slices.Contains(outputFunctions, inst.CalleeName())
		}) {
			for i, operand := range inst.Operands() {
				if isLongDouble(operand) {
					carryAsBits(inst, i)
				}
			}
		}
	}
	return nil
}}

// RefuseLongDoubles fails the link for those that the optimiser has left, on which a back end would crash.
var RefuseLongDoubles = pass.Pass{Name: "refuse-long-doubles", When: pass.OnGPU, Run: func(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		for _, inst := range fn.Instructions() {
			if usesLongDouble(inst) {
				return pass.Errorf(inst, "computes with long double, which device code for %s can't\nnote: use double", u.Target.Name)
			}
		}
	}
	return nil
}}

func usesLongDouble(inst llvm.Value) bool {
	return isLongDouble(inst) || inst.Opcode() == llvm.Store && isLongDouble(inst.Operand(0))
}

func isLongDouble(v llvm.Value) bool { return v.Type().Kind() == llvm.X86FP80Kind }

func carryAsBits(user llvm.Value, operand int) {
	v, bits := user.Operand(operand), llvm.Int(128)
	switch {
	case v.IsConstant():
		b := llvm.Before(user)
		user.SetOperand(operand, b.Cast(llvm.ZExt, b.Cast(llvm.BitCast, v, llvm.Int(80)), bits))
		return
	case v.Opcode() == llvm.Load && !v.IsAtomicOrVolatile():
		load := llvm.Before(v).Load(bits, v.Operand(0))
		load.SetAlign(v.Align())
		user.SetOperand(operand, load)
	case v.Opcode() == llvm.FPExt:
		b := llvm.Before(v)
		user.SetOperand(operand, ir.CallNamed(b, v.Function().Module(), "__long_double_bits", bits, b.Cast(llvm.FPExt, v.Operand(0), llvm.Double())))
	default:
		return
	}
	if !v.IsUsed() {
		v.Delete()
	}
}

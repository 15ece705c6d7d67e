package codegen

import (
	"fmt"
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FenceZeroMinuends makes `0.0 - x` an exact `fma(x, -1, 0.0)`. LLVM would
// select it as a negation, which gives -0 where x is 0.
var FenceZeroMinuends = pass.Pass{Name: "fence-zero-minuends", When: pass.Needs(workaround.ZeroMinuend), Run: fenceZeroMinuends}

func fenceZeroMinuends(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		// In unoptimised code, the back end may be the first to see that a value is zero.
		unoptimised := fn.Attr(llvm.OnFunction, "optnone") != 0
		for _, inst := range fn.Instructions() {
			if inst.Opcode() == llvm.FSub && (unoptimised || hasZeroLane(inst.Operand(0))) {
				subtractByFMA(inst)
			}
		}
	}
	return nil
}

// hasZeroLane looks into vectors, since the back end takes them apart.
func hasZeroLane(v llvm.Value) bool {
	parts := ir.Reach([]llvm.Value{v}, func(v llvm.Value) (parts []llvm.Value) {
		switch op := v.Opcode(); {
		case op == llvm.InsertElement, op == llvm.ShuffleVector:
			return v.Operands()[:2]
		case op == llvm.NoOpcode && v.IsConstant() && v.Type().Kind() == llvm.VectorKind:
			for i := range v.Type().Lanes() {
				parts = append(parts, v.Element(i))
			}
		}
		return parts
	})
	return slices.ContainsFunc(parts, func(part llvm.Value) bool { return part == llvm.Null(part.Type()) })
}

func subtractByFMA(inst llvm.Value) {
	b, m := llvm.Before(inst), inst.Function().Module()
	minuend, subtrahend := inst.Operand(0), inst.Operand(1)
	t, element, single, overload := inst.Type(), inst.Type(), llvm.Float(), ""
	if t.Kind() == llvm.VectorKind {
		element, single, overload = t.Element(), llvm.Vector(single, t.Lanes()), fmt.Sprintf("v%d", t.Lanes())
	}
	switch element.Kind() {
	case llvm.HalfKind:
		overload += "f16"
	case llvm.FloatKind:
		overload += "f32"
	case llvm.DoubleKind:
		overload += "f64"
	case llvm.BFloatKind:
		// The back end, too, subtracts these as floats.
		t, overload = single, overload+"f32"
		minuend, subtrahend = b.Cast(llvm.FPExt, minuend, t), b.Cast(llvm.FPExt, subtrahend, t)
	default:
		// The wider types have no instruction to be selected wrongly.
		return
	}
	// Only a constant is fenced: the back end can't move a fence from scalar to vector registers.
	minusOne := ir.CallNamed(b, m, "llvm.arithmetic.fence."+overload, t, llvm.ConstFloat(t, "-1.0"))
	result := ir.CallNamed(b, m, "llvm.fma."+overload, t, subtrahend, minusOne, minuend)
	if t != inst.Type() {
		result = b.Cast(llvm.FPTrunc, result, inst.Type())
	}
	ir.Replace(inst, result)
}

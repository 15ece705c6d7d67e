package codegen

import (
	"fmt"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FenceZeroMinuends works around LLVM, which selects `0.0 - x` for AMDGPU
// as a negation, and so gives -0 where x is 0. `fma(x, -1, 0.0)` is exact.
var FenceZeroMinuends = pass.Pass{Name: "fence-zero-minuends", When: pass.Needs(workaround.ZeroMinuend), Run: fenceZeroMinuends}

func fenceZeroMinuends(u *pass.Unit) error {
	m := u.Module
	overloads := map[llvm.TypeKind]string{llvm.HalfKind: "f16", llvm.FloatKind: "f32", llvm.DoubleKind: "f64"}
	for _, fn := range ir.Definitions(m) {
		// In unoptimised code, the back end may be the first to see that a value is zero.
		unoptimised := fn.Attr(llvm.OnFunction, "optnone") != 0
		for _, inst := range fn.Instructions() {
			if inst.Opcode() != llvm.FSub || !unoptimised && inst.Operand(0) != llvm.Null(inst.Type()) {
				continue
			}
			overload, element := "", inst.Type()
			if element.Kind() == llvm.VectorKind {
				overload, element = fmt.Sprintf("v%d", element.Lanes()), element.Element()
			}
			if overloads[element.Kind()] == "" {
				continue
			}
			overload += overloads[element.Kind()]
			// Only a constant is fenced: the back end can't move a fence from scalar to vector registers.
			b, t := llvm.Before(inst), inst.Type()
			minusOne := ir.CallNamed(b, m, "llvm.arithmetic.fence."+overload, t, llvm.ConstFloat(t, "-1.0"))
			ir.Replace(inst, ir.CallNamed(b, m, "llvm.fma."+overload, t, inst.Operand(1), minusOne, inst.Operand(0)))
		}
	}
	return nil
}

package link

import (
	"fmt"
	"math"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// CheapenDivisions speeds up a loop's 64-bit divisions by a value that is fixed
// outside it, which is how a collapsed loop finds its indices. GPUs have no
// divider, and neither back end keeps the reciprocal from one turn to the next.
var CheapenDivisions = pass.Pass{Name: "cheapen-divisions", When: func(u *pass.Unit) bool { return u.Target.GPU && u.OptLevel >= 2 }, Run: cheapenDivisions}

func cheapenDivisions(u *pass.Unit) error {
	m, changed := u.Module, false
	for _, fn := range ir.Definitions(m) {
		if fn.Attr(llvm.OnFunction, "optnone") != 0 || fn.Attr(llvm.OnFunction, "optsize") != 0 {
			continue
		}
		reciprocals := map[llvm.Value]reciprocal{}
		for _, inst := range fn.Instructions() {
			if op := inst.Opcode(); op != llvm.UDiv && op != llvm.SDiv && op != llvm.URem && op != llvm.SRem || inst.Type() != llvm.Int(64) {
				continue
			}
			divisor, home := inst.Operand(1), fn.Entry()
			if divisor.Kind() == llvm.InstructionKind {
				home = divisor.Block()
			}
			if divisor.IsConstant() || divisor == home.Terminator() || !ir.InLoop(inst.Block()) || ir.InLoop(home) {
				continue
			}
			if _, known := reciprocals[divisor]; !known {
				reciprocals[divisor] = newReciprocal(llvm.Before(home.Terminator()), m, divisor)
			}
			reciprocals[divisor].divide(inst)
			changed = true
		}
	}
	if !changed {
		return nil
	}
	return ir.RunPasses(m, "always-inline")
}

// A reciprocal lets 32-bit numbers be divided by one divisor with a multiplication.
type reciprocal struct {
	// divisor and scaled have 32 bits; scaled is (2^32 - 1) / divisor.
	divisor, scaled llvm.Value
	// bound is 2^32, or 0 where the divisor itself doesn't fit or is 0.
	bound llvm.Value
}

// newReciprocal is safe for any divisor, since the loop may never divide by it.
func newReciprocal(b llvm.Builder, m llvm.Module, divisor llvm.Value) reciprocal {
	narrow, wide := llvm.Int(32), llvm.Int(64)
	divisor = b.Freeze(divisor)
	fits := b.Compare(llvm.UnsignedLess, b.Binary(llvm.Sub, divisor, llvm.Int64(1)), llvm.Int64(math.MaxUint32))
	r := reciprocal{divisor: ir.CallNamed(b, m, "llvm.umax.i32", narrow, b.Cast(llvm.Trunc, divisor, narrow), llvm.Int32(1))}
	r.scaled = b.Binary(llvm.UDiv, llvm.Int32(-1), r.divisor)
	r.bound = b.Binary(llvm.Shl, b.Cast(llvm.ZExt, fits, wide), llvm.Int64(32))
	return r
}

// divide leaves a division or remainder to serve only the numbers that don't fit.
func (r reciprocal) divide(inst llvm.Value) {
	narrow, wide := llvm.Int(32), llvm.Int(64)
	b := llvm.Before(inst)
	// Poison may be divided, but not branched on.
	dividend := b.Freeze(inst.Operand(0))
	fits := b.Compare(llvm.UnsignedLess, dividend, r.bound)
	x := b.Cast(llvm.Trunc, dividend, narrow)
	// The estimate is the quotient, or one less.
	product := b.Binary(llvm.Mul, b.Cast(llvm.ZExt, x, wide), b.Cast(llvm.ZExt, r.scaled, wide))
	estimate := b.Cast(llvm.Trunc, b.Binary(llvm.LShr, product, llvm.Int64(32)), narrow)
	rest := b.Binary(llvm.Sub, x, b.Binary(llvm.Mul, estimate, r.divisor))
	exact := b.Compare(llvm.UnsignedLess, rest, r.divisor)
	var quick llvm.Value
	if op := inst.Opcode(); op == llvm.UDiv || op == llvm.SDiv {
		quick = b.Select(exact, estimate, b.Binary(llvm.Add, estimate, llvm.Int32(1)))
	} else {
		quick = b.Select(exact, rest, b.Binary(llvm.Sub, rest, r.divisor))
	}
	quick = b.Cast(llvm.ZExt, quick, wide)
	choose := chooser(inst.Function().Module(), inst.Opcode())
	ir.Replace(inst, llvm.Before(inst).Call(choose, fits, quick, inst.Operand(0), inst.Operand(1)))
}

// chooser gives a helper that returns a quick result if that fits, and else divides.
// Inlining it splits the caller's block, and keeps each debug record with its
// instruction, which moving instructions through the C API does not.
func chooser(m llvm.Module, op llvm.Opcode) llvm.Value {
	wide := llvm.Int(64)
	fn := m.Declare(fmt.Sprintf("offcc.divide.%d", op), llvm.Signature(wide, llvm.Int(1), wide, wide, wide))
	if !fn.IsDeclaration() {
		return fn
	}
	fn.SetLinkage(llvm.Internal)
	fn.AddAttrs(llvm.OnFunction, llvm.NewAttr("alwaysinline"), llvm.NewAttr("nounwind"))
	params := fn.Params()
	fits, quick, dividend, divisor := params[0], params[1], params[2], params[3]
	entry, slow, join := fn.AddBlock("entry"), fn.AddBlock("divide.wide"), fn.AddBlock("divided")
	llvm.AtEnd(entry).Branch(fits, join, slow)
	b := llvm.AtEnd(slow)
	exact := b.Binary(op, dividend, divisor)
	b.Jump(join)
	b = llvm.AtEnd(join)
	result := b.Phi(wide)
	result.AddIncoming(quick, entry)
	result.AddIncoming(exact, slow)
	b.ReturnValue(result)
	return fn
}

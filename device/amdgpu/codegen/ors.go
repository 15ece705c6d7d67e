package codegen

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// SplitWideOrs works around LLVM's SIFoldOperands (llvm-project pull request
// 189655), which is wrong when half of a 64-bit `or` turns out to be all ones.
// Given the halves apart, instruction selection folds that case itself.
var SplitWideOrs = pass.Pass{Name: "split-wide-ors", When: pass.Needs(workaround.WideOr), Run: splitWideOrs}

func splitWideOrs(u *pass.Unit) error {
	m := u.Module
	wide, halves := llvm.Int(64), llvm.Vector(llvm.Int(32), 2)
	for _, fn := range ir.Definitions(m) {
		for _, inst := range fn.Instructions() {
			if inst.Opcode() != llvm.Or || inst.Type() != wide || inst.Operand(1).IsConstant() {
				continue
			}
			b, result := llvm.Before(inst), llvm.Poison(halves)
			x, y := b.Cast(llvm.BitCast, inst.Operand(0), halves), b.Cast(llvm.BitCast, inst.Operand(1), halves)
			for half := range 2 {
				result = b.WithLane(result, half, b.Binary(llvm.Or, b.Lane(x, half), b.Lane(y, half)))
			}
			ir.Replace(inst, b.Cast(llvm.BitCast, result, wide))
		}
	}
	return nil
}

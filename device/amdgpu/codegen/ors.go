package codegen

import (
	"slices"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// SplitWideOrs makes each `or` of more than 32 bits one for each word, and hides
// from the back end the operands of any `or` that it might find to be all ones. Once instructions
// are selected, SIFoldOperands takes `or x, -1` for x (llvm-project pull request 189655).
var SplitWideOrs = pass.Pass{Name: "split-wide-ors", When: pass.Needs(workaround.WideOr), Run: splitWideOrs}

func splitWideOrs(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		ors := slices.DeleteFunc(fn.Instructions(), func(inst llvm.Value) bool { return !isOrOfNumbers(inst) })
		if len(ors) == 0 {
			continue
		}
		// Asked now, since the rewrite's own instructions would obscure the answers.
		ones, hidden := findKnownOnes(fn), map[llvm.Value][2]bool{}
		for _, inst := range ors {
			if x, y := inst.Operand(0), inst.Operand(1); !joinsWords(inst, x, y) && !joinsWords(inst, y, x) {
				hidden[inst] = [2]bool{ones.mayFillWord(x), ones.mayFillWord(y)}
			}
		}
		for _, inst := range ors {
			if bits(inst.Type()) > 32 || hidden[inst] != [2]bool{} {
				ir.Replace(inst, orByWords(inst, inst.Operand(0), inst.Operand(1), hidden[inst]))
			}
		}
	}
	return nil
}

// isOrOfNumbers leaves out an `or` with a constant, which is folded rightly, and one of conditions, which are lane masks.
func isOrOfNumbers(inst llvm.Value) bool {
	if inst.Opcode() != llvm.Or || inst.Operand(1).IsConstant() {
		return false
	}
	element := inst.Type()
	if element.Kind() == llvm.VectorKind {
		element = element.Element()
	}
	return element.Bits() > 1
}

func bits(t llvm.Type) int {
	if t.Kind() == llvm.VectorKind {
		return t.Lanes() * t.Element().Bits()
	}
	return t.Bits()
}

// joinsWords says whether an `or` only puts two words side by side, in sight of
// instruction selection. That then leaves no `or` to be folded.
func joinsWords(inst, high, low llvm.Value) bool {
	isLocal := func(v llvm.Value) bool { return v.Kind() == llvm.InstructionKind && v.Block() == inst.Block() }
	return inst.Type() == llvm.Int(64) && isLocal(high) && isLocal(low) &&
		high.Opcode() == llvm.Shl && high.Operand(1).IsInt(32) && low.Opcode() == llvm.ZExt && low.Operand(0).Type().Bits() <= 32
}

func orByWords(before, x, y llvm.Value, hidden [2]bool) llvm.Value {
	b, t := llvm.Before(before), x.Type()
	switch {
	case t.Kind() == llvm.VectorKind && bits(t) > 32:
		result := llvm.Poison(t)
		for i := range t.Lanes() {
			result = b.WithLane(result, i, orByWords(before, b.Lane(x, i), b.Lane(y, i), hidden))
		}
		return result
	case bits(t) > 32:
		count := (t.Bits() + 31) / 32
		padded, words := llvm.Int(32*count), llvm.Vector(llvm.Int(32), count)
		x, y = b.Cast(llvm.BitCast, b.Convert(x, padded), words), b.Cast(llvm.BitCast, b.Convert(y, padded), words)
		return b.Convert(b.Cast(llvm.BitCast, orByWords(before, x, y, hidden), padded), t)
	}
	operands := []llvm.Value{x, y}
	for i, operand := range operands {
		if hidden[i] {
			number := llvm.Int(bits(t))
			word := b.Convert(b.Cast(llvm.BitCast, operand, number), llvm.Int(32))
			// Outside a pixel shader this is a copy, but it becomes one only after the faulty pass.
			word = ir.CallNamed(b, before.Function().Module(), "llvm.amdgcn.softwqm.i32", word.Type(), word)
			operands[i] = b.Cast(llvm.BitCast, b.Convert(word, number), t)
		}
	}
	return b.Binary(llvm.Or, operands[0], operands[1])
}

// knownOnes has the instructions in whose value the back end may prove some bit to be 1.
type knownOnes map[llvm.Value]bool

func findKnownOnes(fn llvm.Value) knownOnes {
	ones := knownOnes{}
	// It may also give a load the value of an earlier store in the block.
	var stores llvm.Block
	for _, inst := range fn.Instructions() {
		if inst.Opcode() == llvm.Store {
			stores = inst.Block()
		} else if inst.Opcode() == llvm.Load && inst.Block() == stores {
			ones[inst] = true
		}
	}
	for work := fn.Instructions(); len(work) > 0; work = work[1:] {
		if inst := work[0]; !ones[inst] && ones.mayMake(inst) {
			ones[inst] = true
			work = append(work, inst.Users()...)
		}
	}
	return ones
}

func (k knownOnes) mayHave(v llvm.Value) bool {
	return k[v] || v.IsConstant() && v != llvm.Null(v.Type())
}

// mayFillWord leaves out a value of one word that is sure to have a bit of 0.
func (k knownOnes) mayFillWord(v llvm.Value) bool {
	if t := v.Type(); t.Kind() != llvm.VectorKind && t.Bits() <= 32 && v.Kind() == llvm.InstructionKind {
		switch v.Opcode() {
		case llvm.ZExt:
			return false
		case llvm.Shl, llvm.LShr:
			if count, constant := v.Operand(1).Int(); constant && count > 0 {
				return false
			}
		case llvm.And:
			if mask, constant := v.Operand(1).Int(); constant && uint32(mask)<<(32-t.Bits()) != ^uint32(0)<<(32-t.Bits()) {
				return false
			}
		}
	}
	return k.mayHave(v)
}

// mayMake holds for every instruction but those that are known to bring no ones of their own.
func (k knownOnes) mayMake(inst llvm.Value) bool {
	switch inst.Opcode() {
	case llvm.Load:
		// The back end may keep an alloca in registers.
		return inst.Operand(0).Type().Space() == llvm.AddrSpace(amdgpu.Private)
	case llvm.Call:
		return ir.IsIntrinsic(inst.CalleeName())
	case llvm.And:
		return k.mayHave(inst.Operand(0)) && k.mayHave(inst.Operand(1))
	case llvm.ZExt, llvm.SExt, llvm.Trunc, llvm.BitCast, llvm.Shl, llvm.LShr:
		return k.mayHave(inst.Operand(0))
	case llvm.Or, llvm.Xor, llvm.Add, llvm.Mul, llvm.Phi:
		return slices.ContainsFunc(inst.Operands(), k.mayHave)
	}
	return true
}

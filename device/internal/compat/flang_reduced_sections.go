package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FlangReducedSections keeps a reduction from touching the elements of the original whose private copies still have their first value.
// flang takes a section for the whole of its array, the rest of which may not be mapped, or may be other threads'.
var FlangReducedSections = pass.Pass{Name: "flang-reduced-sections", When: isFromFlang, Run: func(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		for _, store := range ir.Select(fn, llvm.Store) {
			if !strings.HasPrefix(store.Block().Name(), "omp.reduction.nonatomic.body") {
				continue
			}
			// The original's element is loaded just before the copy's.
			instructions := store.Block().Instructions()
			start := slices.IndexFunc(instructions, func(inst llvm.Value) bool { return inst.Opcode() == llvm.Load && inst.Operand(0) == store.Operand(1) })
			if start < 0 || instructions[start+1].Opcode() != llvm.Load {
				continue
			}
			if first := firstValueOf(instructions[start+1]); first != 0 {
				skipUnless(differsFrom(first, instructions[start+1], instructions[start]), instructions[start:slices.Index(instructions, store)+1])
			}
		}
	}
	return nil
}}

// firstValueOf finds what is assigned to all of the copy that a load reads, as soon as that is allocated. It gives 0 for none.
func firstValueOf(load llvm.Value) llvm.Value {
	sources := func(v llvm.Value) []llvm.Value { return ir.Reach([]llvm.Value{v}, ir.AddressSources) }
	for _, malloc := range sources(load) {
		if malloc.Opcode() != llvm.Call || malloc.CalleeName() != "malloc" {
			continue
		}
		// flang calls its runtime, or writes a loop.
		for _, inst := range ir.Reach([]llvm.Value{malloc}, ir.Following) {
			var to, from llvm.Value
			switch {
			case inst.CalleeName() == "_FortranAAssign":
				to, from = inst.Operand(0), inst.Operand(1)
			case inst.Opcode() == llvm.Store && inst.Operand(0).Type() == load.Type():
				to, from = inst.Operand(1), inst.Operand(0)
			}
			if to == 0 || !slices.Contains(sources(to), malloc) || inst.Opcode() == llvm.Store && ir.Base(to).Opcode() == llvm.Alloca {
				continue
			}
			values := sources(from)
			if i := slices.IndexFunc(values, func(v llvm.Value) bool { return v.IsConstant() && v.Type() == load.Type() }); i >= 0 {
				return values[i]
			}
			break
		}
	}
	return 0
}

// differsFrom compares the bits of a constant with those that a load would read.
func differsFrom(constant, load, before llvm.Value) llvm.Value {
	size := load.Function().Module().SizeOf(load.Type())
	bits, holder := llvm.Int(8*int(size)), ir.NewAlloca(load.Function(), load.Type(), size)
	b := llvm.Before(before)
	b.Store(constant, holder)
	found := b.Load(bits, load.Operand(0))
	found.SetAlign(load.Align())
	return b.Compare(llvm.NotEqual, found, b.Load(bits, holder))
}

// skipUnless makes some neighbours, whose values nothing else uses, depend on a condition.
func skipUnless(condition llvm.Value, instructions []llvm.Value) {
	end := ir.If(condition, instructions[0])
	for _, inst := range instructions {
		inst.MoveBefore(end)
	}
}

package link

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// storeHalvesAsBits works around LLVM 22, which prints a scalar 16-bit float
// variable in PTX with a double's bits. Arrays of them are printed as bytes.
func storeHalvesAsBits(m llvm.Module, t *target.Traits) {
	for _, global := range m.Globals() {
		if kind := global.ValueType().Kind(); t.TextOnly && !global.IsDeclaration() && (kind == llvm.HalfKind || kind == llvm.BFloatKind) {
			content := llvm.ConstArray(global.ValueType(), global.Initializer())
			ir.RemakeGlobal(global, content.Type(), global.Type().Space(), content)
		}
	}
}

// hoistSlots moves fixed slots to the start of their function. Elsewhere they
// count as dynamic, even in the entry block once a call before them is inlined,
// and LLVM 22.1 gets the addresses of those wrong on AMDGPU.
func hoistSlots(m llvm.Module, t *target.Traits) {
	if !t.GPU || t.DynamicSlots {
		return
	}
	for _, fn := range ir.Definitions(m) {
		atStart := true
		for _, slot := range fn.Instructions() {
			atStart = atStart && slot.Opcode() == llvm.Alloca
			if !atStart && slot.Opcode() == llvm.Alloca && slot.Operand(0).IsConstant() && !ir.InLoop(slot.Block()) {
				ir.HoistSlot(slot)
			}
		}
	}
}

// padTraps works around LLVM 22.1, which stops expanding a function's calls
// after a simulated trap that ends its block, and then can't encode them.
func padTraps(m llvm.Module, t *target.Traits) {
	if !t.SimulatesTraps {
		return
	}
	for _, trap := range ir.Calls(m, "llvm.trap", "llvm.ubsantrap") {
		ir.CallNamed(llvm.Before(trap.Next()), m, "llvm.amdgcn.s.nop", llvm.Void(), llvm.ConstInt(llvm.Int(16), 0))
	}
}

// splitWideOrs works around LLVM 22.1's SIFoldOperands (llvm-project pull request
// 189655), which is wrong when half of a 64-bit `or` turns out to be all ones.
// Given the halves apart, instruction selection folds that case itself.
func splitWideOrs(m llvm.Module, t *target.Traits) {
	if !t.MisfoldsOr {
		return
	}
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
}

// fenceZeroMinuends works around LLVM 22.1, which selects `0.0 - x` for AMDGPU
// as a negation, and so gives -0 where x is 0. `fma(x, -1, 0.0)` is exact.
func fenceZeroMinuends(m llvm.Module, t *target.Traits) {
	if !t.MisfoldsSub {
		return
	}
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
}

// moveWrittenConstants serves `allocate(omp_const_mem_alloc: x)`, for which
// clang has the kernel store to constant memory, which no GPU allows.
func moveWrittenConstants(m llvm.Module, t *target.Traits) {
	for _, global := range m.Globals() {
		if global.Type().Space() != target.Constant || global.IsReadOnly() || !global.Linkage().IsLocal() {
			continue
		}
		writable := m.AddGlobal(global.Name(), global.ValueType(), t.GlobalSpace)
		writable.SetInitializer(global.Initializer())
		writable.CopyTraits(global)
		if generic := llvm.ConstPointerCast(global, ir.Ptr()); slices.Equal(global.Users(), []llvm.Value{generic}) {
			generic.ReplaceWith(llvm.ConstPointerCast(writable, ir.Ptr()))
		}
	}
}

// hideQuotesInPaths respells each escaped quote of a .file directive as an octal
// escape. PTX has no escapes, so ptxas would end the string there.
func hideQuotesInPaths(ptx []byte) []byte {
	if !bytes.Contains(ptx, []byte(`\"`)) {
		return ptx
	}
	respell := strings.NewReplacer(`\\`, `\\`, `\"`, `\042`)
	return regexp.MustCompile(`(?m)^\s*\.file\s.*`).ReplaceAllFunc(ptx, func(line []byte) []byte {
		return []byte(respell.Replace(string(line)))
	})
}

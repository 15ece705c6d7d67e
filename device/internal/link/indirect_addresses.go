package link

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// IndirectAddresses makes the address of an `indirect` function the host's in device code too, and
// every call through a pointer translates it. A pointer then has one value, whether it was
// captured, mapped, taken in a region or sent back, so pointers compare equal and work on both sides.
var IndirectAddresses = pass.Pass{Name: "indirect-addresses", When: hasIndirectFunctions, Run: func(u *pass.Unit) error {
	m := u.Module
	a := addresses{module: m, holds: map[llvm.Value]bool{}, holders: map[llvm.Value]bool{}}
	for _, export := range ir.Exports(m) {
		if holder := m.Global(export.Name); export.Flags&ir.IndirectFlag != 0 && holder != 0 && !holder.IsDeclaration() {
			a.holders[holder] = true
			if fn := ir.Strip(holder.Initializer()); fn.Kind() == llvm.FunctionKind {
				a.mark(fn)
			}
		}
	}
	for _, fn := range ir.Definitions(m) {
		for _, inst := range fn.Instructions() {
			a.translateOperands(inst)
		}
	}
	a.translateVariables(u.Target.GlobalSpace)
	return nil
}}

type addresses struct {
	module llvm.Module
	// holds has the functions, and each constant that is made from one.
	holds map[llvm.Value]bool
	// holders are the variables from which the runtime reads the device's addresses.
	holders map[llvm.Value]bool
}

func (a *addresses) mark(constant llvm.Value) {
	if a.holds[constant] {
		return
	}
	a.holds[constant] = true
	for _, user := range constant.Users() {
		if !slices.Contains([]llvm.ValueKind{llvm.InstructionKind, llvm.GlobalKind, llvm.FunctionKind, llvm.AliasKind}, user.Kind()) {
			a.mark(user)
		}
	}
}

func (a *addresses) translateOperands(inst llvm.Value) {
	operands := inst.Operands()
	if op := inst.Opcode(); op == llvm.Call || op == llvm.Invoke {
		// The device libraries call what they are given.
		if callee := inst.Callee(); callee.Kind() == llvm.FunctionKind && callee.IsDeclaration() && !callee.ValueType().IsVariadic() {
			return
		}
		operands = inst.Args()
	}
	// A phi must have one value for each block, however many edges come from it.
	incoming := map[llvm.Block]llvm.Value{}
	for i, operand := range operands {
		switch {
		case !a.holds[operand]:
		case inst.Opcode() != llvm.Phi:
			inst.SetOperand(i, a.translate(llvm.Before(inst), operand))
		default:
			from := inst.IncomingBlock(i)
			if incoming[from] == 0 {
				incoming[from] = a.translate(llvm.Before(from.Terminator()), operand)
			}
			inst.SetOperand(i, incoming[from])
		}
	}
}

// translate computes a constant with the host's addresses in it.
func (a *addresses) translate(b llvm.Builder, constant llvm.Value) llvm.Value {
	if !a.holds[constant] {
		return constant
	}
	if constant.Kind() == llvm.FunctionKind {
		return ir.CallNamed(b, a.module, "__offcc_host_function", ir.Ptr(), constant)
	}
	if constant.Kind() == llvm.ExpressionKind {
		operands := constant.Operands()
		for i, operand := range operands {
			operands[i] = a.translate(b, operand)
		}
		return ir.Rebuild(b, constant, operands)
	}
	whole := constant
	for i, element := range constant.Operands() {
		if a.holds[element] {
			whole = b.WithField(whole, i, a.translate(b, element))
		}
	}
	return whole
}

// translateVariables adds a constructor, ahead of the program's own, that corrects the variables' initial values.
func (a *addresses) translateVariables(space llvm.AddrSpace) {
	var end llvm.Value
	var constants []llvm.Value
	for _, global := range a.module.Globals() {
		// A virtual table is only ever called through.
		if global.IsDeclaration() || !a.holds[global.Initializer()] || a.holders[global] || global.Section() != "" ||
			ir.IsIntrinsic(global.Name()) || strings.HasPrefix(global.Name(), "_ZT") {
			continue
		}
		if end == 0 {
			constructor := ir.Helper(a.module, "offcc.indirect_addresses")
			ir.AddStructor(a.module, "llvm.global_ctors", 0, constructor)
			end = ir.Body(constructor)
		}
		global.SetReadOnly(false)
		a.store(llvm.Before(end), global.Initializer(), llvm.ConstPointerCast(global, ir.Ptr()))
		if global.Type().Space() == target.Constant {
			constants = append(constants, global)
		}
	}
	// The optimiser would drop a store to constant memory.
	for _, global := range constants {
		ir.RemakeGlobal(global, global.ValueType(), space, global.Initializer())
	}
}

func (a *addresses) store(b llvm.Builder, constant, address llvm.Value) {
	if kind := constant.Type().Kind(); kind != llvm.StructKind && kind != llvm.ArrayKind {
		// A structure may be packed.
		b.Store(a.translate(b, constant), address).SetAlign(1)
		return
	}
	for i, element := range constant.Operands() {
		if a.holds[element] {
			a.store(b, element, b.GEP(constant.Type(), address, llvm.Int32(0), llvm.Int32(int64(i))))
		}
	}
}

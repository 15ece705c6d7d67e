package debuginfo

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/irtext"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// An Address is what is known of the pointer that a record follows.
type Address struct {
	// Space is what the pointer points into.
	Space llvm.AddrSpace
	// InFrame says that the record declares a static alloca.
	InFrame bool
	// Spill, if set, is a new static alloca that holds the pointer as 64 bits.
	Spill irtext.Operand
	// Holds is the space of a pointer that is loaded from the address. It is
	// generic for any flat space.
	Holds llvm.AddrSpace
}

// Locations makes each debug record one whose DWARF the repair can make right, or
// drops its location. It is the last pass that may change a function's frame.
func Locations(v Vendor) pass.Pass {
	return pass.Pass{Name: "debug-locations", When: Present, VerifyFirst: true, Run: func(u *pass.Unit) error {
		all := records(u.Module)
		if len(all) == 0 {
			return nil
		}
		spills := spillPointers(v, all)
		return Edit(u, func(l *irtext.Listing) {
			for i, r := range l.Records() {
				if r.Kind != irtext.DbgLabel && !describe(v, r, all[i], spills[i]) {
					r.DropLocation()
				}
			}
		})
	}}
}

// describe reports false if the record's location would be wrong.
func describe(v Vendor, r *irtext.Record, handle llvm.Record, spill irtext.Operand) bool {
	ops := r.Expression.Ops
	loads := len(slices.DeleteFunc(slices.Clone(ops), func(op irtext.Op) bool { return !op.Loads() }))
	switch {
	case r.Kind == irtext.DbgDeclareValue:
		return false
	case r.Kind != irtext.DbgDeclare && (loads == 0 || r.Operand.IsUndefined()):
		return v.DescribesValue(r) && suitsItsType(v, r)
	case r.Operand.IsUndefined():
		return true
	}
	space, isPointer := r.Operand.AddressSpace()
	if !isPointer || r.Kind == irtext.DbgAssign || slices.ContainsFunc(ops, func(op irtext.Op) bool { return op.Loads() && op != irtext.OpDeref }) {
		return false
	}
	pointer := handle.Operand()
	a := Address{Space: llvm.AddrSpace(space), InFrame: r.Kind == irtext.DbgDeclare && isStaticAlloca(pointer), Spill: spill}
	if spill != "" {
		a.Space = v.SpillSpace(a.Space)
	}
	// Every load gives an address, but for one that gives the value itself.
	if r.Kind == irtext.DbgValue && (ops[len(ops)-1] == irtext.OpDeref || ops[len(ops)-1] == irtext.OpStackValue) {
		loads--
	}
	if loads > 0 {
		var known bool
		if a.Holds, known = heldSpace(v, pointer); !known {
			return false
		}
	}
	return v.DescribeMemory(r, a)
}

func isStaticAlloca(v llvm.Value) bool {
	return v.Opcode() == llvm.Alloca && v.Operand(0).IsConstant() && v.Block() == v.Function().Entry()
}

// heldSpace gives the space of the pointers that are stored at an address. Memory
// of no known type holds the source language's pointers, which are generic.
func heldSpace(v Vendor, address llvm.Value) (space llvm.AddrSpace, known bool) {
	var whole llvm.Type
	base := ir.Base(address)
	switch {
	case base.Opcode() == llvm.Alloca:
		whole = base.AllocatedType()
	case base.Kind() == llvm.GlobalKind:
		whole = base.ValueType()
	default:
		return target.Generic, true
	}
	// The stores tell more than the type: for an object that is passed by value,
	// clang keeps a private pointer in the alloca of a generic one.
	var stored []llvm.Type
	for _, use := range ir.AddressUses(base) {
		if use.User.Opcode() == llvm.Store && use.User.Operand(1) == use.Operand {
			stored = append(stored, use.User.Operand(0).Type())
		}
	}
	if stored = slices.Compact(stored); whole.Kind() == llvm.PointerKind && len(stored) == 1 && stored[0].Kind() == llvm.PointerKind {
		whole = stored[0]
	}
	if whole.Kind() == llvm.PointerKind && !v.IsFlat(whole.Space()) {
		return whole.Space(), len(stored) <= 1
	}
	return target.Generic, !slices.ContainsFunc(append(stored, whole), func(t llvm.Type) bool { return !hasOnlyFlatPointers(v, t) })
}

func hasOnlyFlatPointers(v Vendor, t llvm.Type) bool {
	switch t.Kind() {
	case llvm.PointerKind:
		return v.IsFlat(t.Space())
	case llvm.ArrayKind, llvm.VectorKind:
		return hasOnlyFlatPointers(v, t.Element())
	case llvm.StructKind:
		for i := range t.Fields() {
			if !hasOnlyFlatPointers(v, t.Field(i)) {
				return false
			}
		}
	}
	return true
}

// suitsItsType says whether a pointer variable's value is an address in the space
// that its type names. The optimiser moves pointers between spaces.
func suitsItsType(v Vendor, r *irtext.Record) bool {
	t := plainType(r.Variable)
	return !t.IsPointer() || !slices.ContainsFunc(r.Operand.Values(), func(value irtext.Operand) bool {
		number, isPointer := value.AddressSpace()
		space := llvm.AddrSpace(number)
		return isPointer && !value.IsUndefined() && !v.IsFlat(space) && t.Get(SpaceField) != spaceField(v, space)
	})
}

// spillPointers keeps in the frame the pointers that unoptimised functions declare
// variables at. The back end would lose a register's value, or can't describe a
// pair of registers. The result is indexed like the records.
func spillPointers(v Vendor, all []llvm.Record) []irtext.Operand {
	type use struct{ function, pointer llvm.Value }
	spills, byUse := make([]irtext.Operand, len(all)), map[use]irtext.Operand{}
	for i, r := range all {
		pointer, fn := r.Declared(), r.Instruction.Function()
		switch {
		case pointer == 0 || pointer.Type().Kind() != llvm.PointerKind || !IsOptnone(fn) || isStaticAlloca(pointer):
			continue
		case pointer.IsConstant() && ir.Base(pointer).Kind() != llvm.GlobalKind:
			continue
		case pointer.Kind() == llvm.InstructionKind && pointer.Next() == 0:
			continue
		}
		if byUse[use{fn, pointer}] == "" {
			byUse[use{fn, pointer}] = operand(spillPointer(fn, pointer, v.SpillSpace(pointer.Type().Space())))
		}
		spills[i] = byUse[use{fn, pointer}]
	}
	return spills
}

// spillPointer stores a pointer in a new alloca as soon as it is known.
func spillPointer(fn, pointer llvm.Value, space llvm.AddrSpace) llvm.Value {
	alloca := llvm.Before(fn.Entry().First()).Alloca(llvm.Int(64), 0)
	alloca.DropLocation()
	after := alloca
	if pointer.Kind() == llvm.InstructionKind {
		after = pointer
	}
	for after.Next().Opcode() == llvm.Phi {
		after = after.Next()
	}
	next := after.Next()
	b := llvm.Before(next)
	b.Store(b.Convert(b.Convert(pointer, llvm.Pointer(space)), llvm.Int(64)), alloca)
	// A breakpoint on the next line must come after the store.
	for added := after.Next(); added != next; added = added.Next() {
		added.DropLocation()
	}
	return alloca
}

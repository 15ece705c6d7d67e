package openmp

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// These are flags of a launch's items, as the runtime's mapping.Type has them.
// placeShift is where an item that is no argument to clang has its parameter's number, from 1.
const placeShift = 24

// linkedCaptures are the `link` variables that a region's clauses name. clang gives the kernel a parameter for each, and the launch no argument.
type linkedCaptures struct {
	fallback, flags llvm.Value
	// bases has, for each such parameter, the store of the variable's reference pointer as an item's base. It has 0 for the others.
	bases []llvm.Value
}

func isReference(v llvm.Value) bool {
	return v.Kind() == llvm.GlobalKind && strings.HasSuffix(v.Name(), ir.ReferenceSuffix)
}

// findLinked gives nil for none.
func findLinked(fallback llvm.Value) *linkedCaptures {
	if fallback == 0 || len(ir.CallsOf(fallback)) == 0 {
		return nil
	}
	stores := storesOfGlobals(fallback)
	i := slices.IndexFunc(stores, func(store llvm.Value) bool { return ir.IsMapTypes(store.Operand(0)) })
	if i < 0 {
		return nil
	}
	l := &linkedCaptures{fallback: fallback, flags: stores[i].Operand(0)}
	types, missing := ir.MapTypes(l.flags), len(fallback.Params())
	for _, t := range types {
		if t&ir.MapParam != 0 {
			missing--
		}
	}
	if missing <= 0 {
		return nil
	}
	for _, arg := range ir.CallsOf(fallback)[0].Args() {
		var base llvm.Value
		if k := slices.IndexFunc(stores, func(store llvm.Value) bool {
			return isReference(store.Operand(0)) && passes(arg, store.Operand(0).Initializer()) && itemOf(store) < int64(len(types))
		}); k >= 0 {
			base, missing = stores[k], missing-1
		}
		l.bases = append(l.bases, base)
	}
	if missing != 0 {
		return nil
	}
	return l
}

// itemOf gives the number of the item whose base a store sets.
func itemOf(store llvm.Value) int64 {
	_, offset, _ := ir.Locate(store.Function().Module(), store.Operand(1))
	return offset / pointerBytes
}

// passes says whether an argument of a fallback is a variable's address or its value.
func passes(arg, variable llvm.Value) bool {
	if arg.Opcode() == llvm.Load && filledField(arg.Operand(0)) == variable {
		return true
	}
	return arg == variable || sourceOfCapture(arg) == variable
}

// storesOfGlobals lists the stores of globals' addresses on the way to a region's launch, the latest first.
func storesOfGlobals(fallback llvm.Value) (stores []llvm.Value) {
	id := fallback.Module().Global("." + fallback.Name() + ".region_id")
	if id == 0 {
		return nil
	}
	for _, launch := range id.Users() {
		if launch.Opcode() != llvm.Call {
			continue
		}
		for _, inst := range []llvm.Value{launch, taskMaker(launch.Function())} {
			for ; inst != 0; inst = inst.Previous() {
				if inst.Opcode() == llvm.Store && inst.Operand(0).Kind() == llvm.GlobalKind && !inst.Operand(0).IsDeclaration() {
					stores = append(stores, inst)
				}
			}
		}
	}
	return stores
}

// repair has the launch pass each variable's address, and the region use the variable itself where it took a copy.
func (l *linkedCaptures) repair(kernel llvm.Value, levels int, guessing bool) {
	types, params := ir.MapTypes(l.flags), kernel.Params()
	if len(params) < len(l.bases) {
		return
	}
	for i, base := range l.bases {
		if base == 0 {
			continue
		}
		types[itemOf(base)] |= ir.MapType(i+1) << placeShift
		global := kernel.Module().Global(base.Operand(0).Name())
		if kernel == l.fallback {
			global = global.Initializer()
		}
		if param := params[len(params)-len(l.bases)+i]; global != 0 && !ir.IsPointer(param) && param.IsUsed() {
			useGlobal(param, global, levels, guessing)
		}
	}
	if kernel == l.fallback {
		elements := make([]llvm.Value, len(types))
		for i, t := range types {
			elements[i] = t.Constant()
		}
		l.flags.SetInitializer(llvm.ConstArray(llvm.Int(64), elements...))
	}
}

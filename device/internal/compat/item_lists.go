package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// An itemList is what the host's unoptimised IR gives the runtime of a construct's list items.
type itemList struct {
	// flags is the global that has types.
	flags llvm.Value
	types []int64
	// sizes is the global that has the sizes which are constant, or 0.
	sizes llvm.Value
	// bases and begins have the store of each item's address, or 0.
	bases, begins []llvm.Value
}

// itemLists leaves out the constructs whose arrays it can't find.
func itemLists(m llvm.Module) (lists []itemList) {
	add := func(flags, bases, begins, sizes llvm.Value) {
		if bases, begins = ir.Base(bases), ir.Base(begins); isMapTypes(flags) && bases.Opcode() == llvm.Alloca && begins.Opcode() == llvm.Alloca {
			types := mapTypesIn(flags)
			lists = append(lists, itemList{flags, types, constantSizes(ir.Base(sizes)), firstStores(m, bases, len(types)), firstStores(m, begins, len(types))})
		}
	}
	const baseArg, beginArg, sizeArg, flagsArg = 3, 4, 5, 6
	for _, call := range ir.Calls(m, "__tgt_target_data_begin_mapper", "__tgt_target_data_end_mapper") {
		add(ir.Base(call.Operand(flagsArg)), call.Operand(baseArg), call.Operand(beginArg), call.Operand(sizeArg))
	}
	// These are offsets in the record of a launch's arguments.
	const baseField, beginField, sizeField, flagsField = 8, 16, 24, 32
	for _, call := range ir.Calls(m, "__tgt_target_kernel") {
		record := ir.Base(call.Args()[len(call.Args())-1])
		if record.Opcode() != llvm.Alloca {
			continue
		}
		stores := storesInto(m, record)
		field := func(offset int64) llvm.Value {
			if store := stores[element{record, offset}]; store != 0 {
				return store.Operand(0)
			}
			return llvm.Null(ir.Ptr())
		}
		add(ir.Base(field(flagsField)), field(baseField), field(beginField), field(sizeField))
	}
	for _, alloc := range ir.Calls(m, targetTaskAlloc, taskAlloc) {
		if flags := mapTypesOf(ir.Strip(alloc.Args()[taskEntryArg]), map[llvm.Value]bool{}); flags != 0 {
			if arrays, ok := findItemArrays(alloc, flags.ValueType().Len()); ok {
				add(flags, arrays.bases, arrays.begins, arrays.sizes)
			}
		}
	}
	return lists
}

// constantSizes gives the global that an array of sizes is, or starts as a copy of. It gives 0 for none.
func constantSizes(array llvm.Value) llvm.Value {
	if array.Kind() == llvm.GlobalKind && strings.HasPrefix(array.Name(), ".offload_sizes") {
		return array
	}
	if array.Opcode() == llvm.Alloca {
		for _, use := range ir.AddressUses(array) {
			if call := use.User; strings.HasPrefix(call.CalleeName(), "llvm.memcpy.") && ir.Base(call.Operand(1)).Kind() == llvm.GlobalKind {
				return constantSizes(ir.Base(call.Operand(1)))
			}
		}
	}
	return 0
}

// setElement changes one number of a list's flags or sizes.
func setElement(global llvm.Value, i int, number int64) {
	elements := make([]llvm.Value, global.ValueType().Len())
	for k := range elements {
		elements[k] = global.Initializer().Element(k)
	}
	elements[i] = llvm.Int64(number)
	global.SetInitializer(llvm.ConstArray(llvm.Int(64), elements...))
}

// firstStores gives the store with which clang fills each element of an array of addresses. Repairs may add others.
func firstStores(m llvm.Module, array llvm.Value, count int) []llvm.Value {
	stores := make([]llvm.Value, count)
	for _, use := range ir.AddressUses(array) {
		if store := use.User; store.Opcode() == llvm.Store && !use.StoresAddress() && use.Operand.Opcode() == llvm.GEP && !isRow(use.Operand) {
			if e := elementOf(m, store); e.array == array && e.offset >= 0 && e.offset/8 < int64(count) {
				stores[e.offset/8] = store
			}
		}
	}
	return stores
}

func isMapTypes(v llvm.Value) bool {
	return v.Kind() == llvm.GlobalKind && strings.HasPrefix(v.Name(), ".offload_maptypes") && !v.IsDeclaration()
}

// mapTypesIn gives nil for 0.
func mapTypesIn(flags llvm.Value) []int64 {
	if flags == 0 {
		return nil
	}
	types := make([]int64, flags.ValueType().Len())
	for i := range types {
		types[i], _ = flags.Initializer().Element(i).Int()
	}
	return types
}

// mapTypesOf finds the flags of the items that a task's function, or the body that it calls, gives to the runtime. It gives 0 for none.
func mapTypesOf(fn llvm.Value, seen map[llvm.Value]bool) llvm.Value {
	if fn.Kind() != llvm.FunctionKind || seen[fn] || !strings.Contains(fn.Name(), ".omp_") || strings.HasPrefix(fn.Name(), ir.RegionPrefix) {
		return 0
	}
	seen[fn] = true
	for _, inst := range fn.Instructions() {
		for _, operand := range inst.Operands() {
			if flags := mapTypesOf(operand, seen); flags != 0 {
				return flags
			}
			if flags := ir.Base(operand); isMapTypes(flags) {
				return flags
			}
		}
	}
	return 0
}

// usesMapTypes says whether the flags of any construct pass a test, which most modules' fail.
func usesMapTypes(m llvm.Module, test func(int64) bool) bool {
	return slices.ContainsFunc(m.Globals(), func(global llvm.Value) bool {
		return isMapTypes(global) && slices.ContainsFunc(mapTypesIn(global), test)
	})
}

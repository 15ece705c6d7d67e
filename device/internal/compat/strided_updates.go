package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// UpdateEntry starts the names of the functions that `target update` calls.
const UpdateEntry = "__tgt_target_data_update"

// StridedUpdates repairs the host IR of a `target update` whose section is not contiguous.
//
// clang describes each dimension as {lower bound, count, stride in bytes}. That
// leaves out the size of a row, so the runtime can't turn the lower bounds into an
// address. And where the section's size is not constant, clang passes that size in
// place of the number of dimensions. Unoptimised IR still has the address of the
// first element, in a store that the descriptor's address overwrites. The repair
// makes that the base, and all lower bounds zero, which any runtime reads
// correctly. Repairing twice changes nothing.
var StridedUpdates = pass.Pass{Name: "repair-strided-updates", Run: func(u *pass.Unit) error {
	m := u.Module
	if m.Function(UpdateEntry+"_mapper") == 0 && m.Function(UpdateEntry+"_nowait_mapper") == 0 {
		return nil
	}
	for _, fn := range ir.Definitions(m) {
		stores := ir.Select(fn, llvm.Store)
		for i, store := range stores {
			if isDimensionList(ir.Strip(store.Operand(0))) && !repairSection(m, stores[:i+1]) {
				return pass.Errorf(store, "has a `target update` of a strided section whose first element can't be found, as in optimised IR\n"+
					"note: emit the IR with `offcc -S -emit-llvm`, or with clang and `-Xclang -disable-llvm-passes`")
			}
		}
	}
	return nil
}}

func isDimensionList(v llvm.Value) bool {
	return v.Opcode() == llvm.Alloca && v.AllocatedType().Kind() == llvm.ArrayKind &&
		strings.HasPrefix(v.AllocatedType().Element().StructName(), "struct.descriptor_dim")
}

// An element is a place in one of a directive's arrays.
type element struct {
	array  llvm.Value
	offset int64
}

// elementOf gives the element that a store writes, or the zero element.
func elementOf(m llvm.Module, store llvm.Value) element {
	if array, offset, exact := ir.Locate(m, store.Operand(1)); exact && array.Opcode() == llvm.Alloca {
		return element{array, offset}
	}
	return element{}
}

// repairSection takes a function's stores up to that of a list's address. Earlier,
// clang has stored the item's base, its first element and perhaps its size, in a row.
func repairSection(m llvm.Module, stores []llvm.Value) bool {
	last := len(stores) - 1
	item, list := elementOf(m, stores[last]), ir.Strip(stores[last].Operand(0))
	first := slices.IndexFunc(stores[:last], func(store llvm.Value) bool { return elementOf(m, store) == item })
	isSibling := func(i int) bool {
		e := elementOf(m, stores[i])
		return e.array != 0 && e.array != item.array && e.array != list && e.offset == item.offset && stores[i].Block() == stores[first].Block()
	}
	if item.array == 0 || first < 1 || !isSibling(first-1) || !ir.IsPointer(stores[first-1].Operand(0)) {
		return false
	}
	var lowerBounds []llvm.Value
	dimensions, rowBytes := list.AllocatedType().Len(), int64(m.SizeOf(list.AllocatedType().Element()))
	for _, store := range stores[first:last] {
		if e := elementOf(m, store); e.array == list && e.offset%rowBytes == 0 && store.Operand(0).Type() == llvm.Int(64) {
			lowerBounds = append(lowerBounds, store)
		}
	}
	if len(lowerBounds) != dimensions {
		return false
	}

	stores[first-1].SetOperand(0, stores[first].Operand(0))
	if size := stores[first+1]; isSibling(first+1) && size.Operand(0).Type() == llvm.Int(64) {
		size.SetOperand(0, llvm.Int64(int64(dimensions)))
	}
	for _, store := range lowerBounds {
		store.SetOperand(0, llvm.Int64(0))
	}
	return true
}

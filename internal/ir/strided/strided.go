// Package strided repairs the host IR of a `target update` whose section is not
// contiguous. It needs LLVM to be open, on one goroutine.
//
// clang (up to 22 at least) describes each dimension as {lower bound, count,
// stride in bytes}. That leaves out the size of a row, so the runtime can't turn
// the lower bounds into an address. And where the section's size is not constant,
// it passes that size in place of the number of dimensions. Unoptimised IR still
// has the address of the first element, in a store that the descriptor's address
// overwrites. The repair makes that the base, and all lower bounds zero, which
// any runtime reads correctly. Repairing twice changes nothing.
package strided

import (
	"strings"

	"github.com/offcc/offcc/internal/ir/llvm"
)

// Marker is in the bytes of any bitcode that may need the repair.
const Marker = "__tgt_target_data_update"

// Repair repairs every such section in a host module.
func Repair(m llvm.Module) {
	if m.Function(Marker+"_mapper") == 0 && m.Function(Marker+"_nowait_mapper") == 0 {
		return
	}
	for _, function := range m.Functions() {
		for _, inst := range function.Instructions() {
			if inst.Opcode() == llvm.Store && isDescriptor(uncast(inst.Operand(0))) {
				repair(inst)
			}
		}
	}
}

// uncast looks through the casts that IR with typed pointers leaves behind.
func uncast(v llvm.Value) llvm.Value {
	for v.Opcode() == llvm.BitCast {
		v = v.Operand(0)
	}
	return v
}

func isDescriptor(v llvm.Value) bool {
	return v.Opcode() == llvm.Alloca && v.AllocatedType().Kind() == llvm.ArrayKind &&
		strings.HasPrefix(v.AllocatedType().Element().String(), "%struct.descriptor_dim")
}

// A slot is an element of one of a directive's arrays.
type slot struct {
	array llvm.Value
	index int64
}

// slotOf gives the slot that a store writes, or the zero slot.
func slotOf(store llvm.Value) slot {
	address := uncast(store.Operand(1))
	if address.Opcode() != llvm.GEP || len(address.Operands()) != 3 {
		return slot{}
	}
	index, ok := address.Operand(2).Int()
	if !ok {
		return slot{}
	}
	return slot{address.Operand(0), index}
}

// nearestStore walks from inst to the next store in one direction, or gives 0.
func nearestStore(inst llvm.Value, step func(llvm.Value) llvm.Value) llvm.Value {
	for inst = step(inst); inst != 0 && inst.Opcode() != llvm.Store; {
		inst = step(inst)
	}
	return inst
}

// repair takes the store of a descriptor's address. Earlier in its block, clang
// has stored the item's base, its first element and perhaps its size, in a row.
func repair(final llvm.Value) {
	item := slotOf(final)
	if item.array == 0 {
		return
	}
	first := nearestStore(final, llvm.Value.Previous)
	for first != 0 && slotOf(first) != item {
		first = nearestStore(first, llvm.Value.Previous)
	}
	if first == 0 {
		return
	}
	isSibling := func(store llvm.Value) bool {
		return store != 0 && slotOf(store).array != 0 && slotOf(store).array != item.array && slotOf(store).index == item.index
	}
	base := nearestStore(first, llvm.Value.Previous)
	if !isSibling(base) {
		return
	}
	base.SetOperand(0, first.Operand(0))

	descriptor := uncast(final.Operand(0))
	dimensions := int64(descriptor.AllocatedType().Len())
	if size := nearestStore(first, llvm.Value.Next); isSibling(size) && size.Operand(0).Type() == llvm.Int(64) {
		size.SetOperand(0, llvm.Int64(dimensions))
	}
	for store := first; store != final; store = nearestStore(store, llvm.Value.Next) {
		if field := slotOf(store); field.index == 0 && field.array != 0 && field.array.Opcode() == llvm.GEP && field.array.Operand(0) == descriptor {
			store.SetOperand(0, llvm.Int64(0))
		}
	}
}

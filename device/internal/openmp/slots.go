package openmp

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// settleSlots puts flang's allocas where the rest of the lowering, and the back
// ends, expect them.
func settleSlots(m llvm.Module) {
	for again := true; again; {
		again = false
		for _, fn := range ir.Definitions(m) {
			for _, slot := range slices.DeleteFunc(fn.Instructions(), func(inst llvm.Value) bool { return inst.Opcode() != llvm.Alloca }) {
				again = sinkSlot(hoistSlot(slot)) || again
			}
		}
	}
}

// alignReducedSlots suits the front ends' reduction helpers, which move a
// variable in words of up to 8 bytes whatever its type's alignment.
func alignReducedSlots(m llvm.Module) {
	for _, call := range ir.Calls(m, "__kmpc_nvptx_parallel_reduce_nowait_v2", "__kmpc_nvptx_teams_reduce_nowait_v2") {
		for _, fn := range append(call.Args(), call.Function()) {
			if fn.Kind() != llvm.FunctionKind {
				continue
			}
			for _, slot := range fn.Instructions() {
				if slot.Opcode() == llvm.Alloca {
					word := uint64(1) << (bits.Len64(min(sizeOrMax(slot), 8)|1) - 1)
					slot.SetAlign(max(slot.Align(), word))
				}
			}
		}
	}
}

// hoistSlot moves an alloca of fixed size to the entry block, outside which it
// would count as dynamic. C's alloca() in a loop must give new memory each time.
func hoistSlot(slot llvm.Value) llvm.Value {
	count, constant := slot.Operand(0).Int()
	if slot.Block() == slot.Function().Entry() || !constant || count != 1 && ir.InLoop(slot.Block()) {
		return slot
	}
	return ir.HoistSlot(slot)
}

// sinkSlot moves a slot into the outlined function that alone uses it. flang
// puts the arguments of a nested construct in the outer function's frame, and on
// AMDGPU passes their address down as a private pointer, which could not be
// shared with a region's threads.
func sinkSlot(slot llvm.Value) bool {
	if _, constant := ir.SlotSize(slot); !constant || slot.Type() == ir.Ptr() {
		return false
	}
	uses := ir.AddressUses(slot)
	if !slices.ContainsFunc(uses, func(use ir.Use) bool { return use.StoresAddress() && use.User.Operand(0) == slot }) {
		return false
	}
	var holder llvm.Value
	var fields []llvm.Value
	for _, use := range uses {
		if !use.StoresAddress() || ir.Strip(use.User.Operand(0)) != slot {
			return false
		}
		structure, field := fieldOf(use.User.Operand(1))
		if field == 0 || holder != 0 && structure != holder {
			return false
		}
		holder, fields = structure, append(fields, field)
	}
	outlined := outlinedReceiver(holder)
	if outlined == 0 {
		return false
	}
	own, params := ir.CopySlot(slot, outlined), outlined.Params()
	for _, address := range params[len(params)-1].Users() {
		if _, field := fieldOf(address); !slices.Contains(fields, field) {
			continue
		}
		for _, load := range address.Users() {
			ir.Replace(load, llvm.Before(load).Convert(own, load.Type()))
		}
	}
	for _, use := range uses {
		use.User.Delete()
	}
	return true
}

// fieldOf takes apart the address of a structure's field, or gives zeros.
func fieldOf(address llvm.Value) (structure, index llvm.Value) {
	if address.Opcode() != llvm.GEP || len(address.Operands()) != 3 || !address.Operand(1).IsInt(0) {
		return 0, 0
	}
	return ir.Strip(address.Operand(0)), address.Operand(2)
}

// outlinedReceiver gives the function whose last parameter is a structure of
// arguments: it is called with it, or handed with it to a loop of the runtime.
func outlinedReceiver(arguments llvm.Value) llvm.Value {
	for _, use := range ir.AddressUses(arguments) {
		if use.User.Opcode() != llvm.Call {
			continue
		}
		for _, fn := range use.User.Operands() {
			if fn.Kind() == llvm.FunctionKind && !fn.IsDeclaration() && strings.Contains(fn.Name(), ".omp_par") {
				return fn
			}
		}
	}
	return 0
}

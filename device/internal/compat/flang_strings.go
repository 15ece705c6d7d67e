package compat

import (
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FlangStrings passes the whole of a short character variable to a target region. flang passes
// one of up to eight bytes by value, but reads only its first byte.
var FlangStrings = pass.Pass{Name: "flang-short-strings", Run: func(u *pass.Unit) error {
	m := u.Module
	if !ir.IsFromFlang(m) {
		return nil
	}
	for _, fn := range ir.Definitions(m) {
		for _, store := range ir.Select(fn, llvm.Store) {
			first, slot := store.Operand(0), store.Operand(1)
			if first.Opcode() != llvm.Load || first.Type() != llvm.Int(8) || !strings.HasPrefix(slot.Name(), ".casted") {
				continue
			}
			const slotBytes = 8
			if size := literalSize(m, slot); size > 1 && size <= slotBytes {
				llvm.Before(store).Copy(slot, first.Operand(0), uint64(size), 1)
				store.Delete()
			}
		}
	}
	return nil
}}

// literalSize gives the size of the item whose value goes through a slot, or 0.
func literalSize(m llvm.Module, slot llvm.Value) int64 {
	for _, value := range slot.Users() {
		for _, store := range value.Users() {
			if store.Opcode() != llvm.Store {
				continue
			}
			bases, offset, exact := ir.Locate(m, store.Operand(1))
			if !exact || !strings.HasPrefix(bases.Name(), ".offload_baseptrs") {
				continue
			}
			if sizes := sizesAfter(store); sizes != 0 && int(offset/8) < sizes.ValueType().Len() {
				size, _ := sizes.Initializer().Element(int(offset / 8)).Int()
				return size
			}
		}
	}
	return 0
}

// sizesAfter finds the constant sizes of the items that a store helps to describe. flang copies
// them earlier in the same block if some are not constants, and else names them later.
func sizesAfter(store llvm.Value) llvm.Value {
	sizesIn := func(inst llvm.Value) llvm.Value {
		for _, operand := range inst.Operands() {
			if operand.Kind() == llvm.GlobalKind && strings.HasPrefix(operand.Name(), ".offload_sizes") {
				return operand
			}
		}
		return 0
	}
	for inst := store; inst != 0 && !ir.HasPrefix(inst.CalleeName(), "__tgt_", "__kmpc_omp_"); inst = inst.Previous() {
		if sizes := sizesIn(inst); sizes != 0 && inst.Opcode() == llvm.Call {
			return sizes
		}
	}
	// A deferred region names them in its task, which the way to the launch then leads into.
	for _, inst := range ir.Reach([]llvm.Value{store}, towardsLaunch) {
		if sizes := sizesIn(inst); sizes != 0 {
			return sizes
		}
	}
	return 0
}

func towardsLaunch(inst llvm.Value) []llvm.Value {
	switch name := inst.CalleeName(); {
	case name == "__kmpc_omp_target_task_alloc", name == "__kmpc_omp_task_alloc":
		const body = 5
		return []llvm.Value{inst.Operand(body).Entry().First()}
	case name != "" && ir.IsMLIROutlined(inst.Callee()):
		return []llvm.Value{inst.Callee().Entry().First()}
	}
	return ir.Following(inst)
}

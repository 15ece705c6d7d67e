package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FlangArguments moves an alloca into the outlined function that alone uses it. flang
// puts the arguments of a nested construct in the outer function's frame. Where the
// stack is an address space of its own, it passes their address down as a private
// pointer, which a region's threads could not share. An alloca that stays is never
// misread: if threads do share it, share-locals fails the link.
var FlangArguments = pass.Pass{Name: "flang-nested-arguments", When: hasPrivatePointers, Run: func(u *pass.Unit) error {
	// Constructs nest, so an alloca may move several times.
	for again := true; again; {
		again = false
		for _, fn := range ir.Definitions(u.Module) {
			for _, alloca := range ir.Select(fn, llvm.Alloca) {
				again = sink(alloca) || again
			}
		}
	}
	return nil
}}

// sink moves an alloca whose only use is to be stored in a structure of arguments.
func sink(alloca llvm.Value) bool {
	uses := ir.AddressUses(alloca)
	if _, fixed := ir.AllocaSize(alloca); !fixed || !slices.ContainsFunc(uses, func(use ir.Use) bool { return use.StoresAddress() && use.Operand == alloca }) {
		return false
	}
	var holder llvm.Value
	var fields []llvm.Value
	for _, use := range uses {
		if !use.StoresAddress() || ir.Strip(use.Operand) != alloca {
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
	loads, ok := loadsOfFields(outlined.Params()[len(outlined.Params())-1], fields)
	if !ok {
		return false
	}
	own := ir.CopyAlloca(alloca, outlined)
	for _, load := range loads {
		ir.Replace(load, llvm.Before(load).Convert(own, load.Type()))
	}
	for _, use := range uses {
		use.User.Delete()
	}
	return true
}

// loadsOfFields lists the loads of some pointers in a structure. It fails if they may be read in another way.
func loadsOfFields(structure llvm.Value, fields []llvm.Value) (loads []llvm.Value, ok bool) {
	for _, address := range structure.Users() {
		_, field := fieldOf(address)
		if field == 0 {
			return nil, false
		}
		if slices.Contains(fields, field) {
			loads = append(loads, address.Users()...)
		}
	}
	return loads, !slices.ContainsFunc(loads, func(load llvm.Value) bool { return load.Opcode() != llvm.Load || !ir.IsPointer(load) })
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
			if fn.Kind() == llvm.FunctionKind && !fn.IsDeclaration() && len(fn.Params()) > 0 && strings.Contains(fn.Name(), ".omp_par") {
				return fn
			}
		}
	}
	return 0
}

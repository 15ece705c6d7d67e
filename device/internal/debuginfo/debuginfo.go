// Package debuginfo has the passes that make a GPU image's DWARF name the right
// address space for every variable and pointer. A location is right or absent.
//
// They trust no front end's numbers, and work in three stages:
//
//   - Before the optimiser, they strip the numbers from locations, so that it sees
//     what it sees on a CPU, and derive those of pointer types from their storage.
//   - Before the back end, they name the spaces of the pointers that locations
//     still follow, and note where the variables in shared memory are.
//   - After it, each vendor repairs the generated DWARF. Only the back end knows
//     what ends up in a frame, and IR can't place a local in shared memory.
//
// All that one pass tells the next is in the IR. Like package llvm, this one is
// for one goroutine.
package debuginfo

import (
	"errors"
	"fmt"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/irtext"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A Vendor is what the shared passes must know of one vendor's DWARF.
type Vendor interface {
	// SettleUnits chooses the version of DWARF, and how much of it each unit has.
	SettleUnits(u *pass.Unit, l *irtext.Listing)
	// PointerClass is the dwarfAddressSpace of a pointer into a space, or 0 for none.
	PointerClass(space llvm.AddrSpace) uint64
	// StatedSpace gives a space by which a pointer type can be read, going by the type alone.
	StatedSpace(pointer *irtext.Node, openCL bool) (space llvm.AddrSpace, known bool)
	// IsFlat says whether an address in the space is also its generic address.
	IsFlat(space llvm.AddrSpace) bool
	// SpillSpace is the space in which to keep a pointer that a location follows.
	SpillSpace(space llvm.AddrSpace) llvm.AddrSpace
	// DescribeMemory rewrites a record that reads memory, so that the repair can
	// tell the spaces. It reports false if the location would be wrong.
	DescribeMemory(r *irtext.Record, a Address) bool
	// DescribesValue says whether the back end gives a record that reads no memory the right location.
	DescribesValue(r *irtext.Record) bool
}

// Present says whether a unit has debug information. It suits pass.Pass.When.
func Present(u *pass.Unit) bool { return len(u.Module.NamedMetadata("llvm.dbg.cu")) > 0 }

// Edit replaces a unit's module by an edited listing of it. The old module lives
// until edit returns, and its globals are in the same order as the listing's.
func Edit(u *pass.Unit, edit func(*irtext.Listing)) error {
	printed := u.Module.String()
	l, err := irtext.NewListing(printed)
	if err != nil {
		return InternalError(fmt.Errorf("reading the printed IR: %w", err))
	}
	if len(l.Globals) != len(u.Module.Globals()) || len(l.Records()) != len(records(u.Module)) {
		return InternalError(errors.New("the printed IR lacks some of the module's globals or debug records"))
	}
	edit(l)
	edited := l.String()
	if edited == printed {
		return nil
	}
	m, err := llvm.ParseVerified([]byte(edited), u.Target.Name)
	if err != nil {
		return InternalError(err)
	}
	u.Module.Dispose()
	u.Module, u.Kernels, u.Variables = m, nil, nil
	return nil
}

// InternalError adds what a user can do about a fault of these passes.
func InternalError(err error) error {
	return fmt.Errorf("internal error in the debug information: %w\nnote: -gline-tables-only or -g0 may avoid it", err)
}

// Move declares the variables of an alloca at the address that replaces it.
// Their old records die with the alloca.
func Move(alloca, address llvm.Value) {
	fn := alloca.Function()
	if !fn.HasDebugInfo() {
		return
	}
	for _, r := range fn.Records() {
		if declared := r.Declared(); declared != 0 && ir.Strip(declared) == alloca {
			r.Redeclare(ir.Strip(address))
		}
	}
}

// records lists a module's debug records, in the order in which they are printed.
func records(m llvm.Module) []llvm.Record {
	var all []llvm.Record
	for _, fn := range ir.Definitions(m) {
		all = append(all, fn.Records()...)
	}
	return all
}

// operand spells an instruction or a global with its type. It may have to name
// the value, so call it before Edit.
func operand(v llvm.Value) irtext.Operand {
	if v.Name() == "" {
		v.SetName("described")
	}
	sigil := " %"
	if v.Kind() == llvm.GlobalKind {
		sigil = " @"
	}
	return irtext.Operand(v.Type().String() + sigil + irtext.Quote(v.Name()))
}

// IsOptnone says whether a function is left unoptimised.
func IsOptnone(fn llvm.Value) bool { return fn.Attr(llvm.OnFunction, "optnone") != 0 }

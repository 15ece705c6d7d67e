// Package debuginfo makes a GPU image's DWARF name the right address space for
// every variable and pointer. A location is right or absent.
//
// It trusts no front end's numbers, and works in three steps:
//
//   - Prepare strips them from locations, so that the optimiser sees what it
//     sees on a CPU, and derives those of pointer types from their storage.
//   - Emit first names the spaces of the pointers that locations still follow, and
//     lays out shared memory, whose variables it notes.
//   - It then repairs the generated DWARF, since only the back end knows what
//     ends up in a frame, and IR can't place a local variable in shared memory.
//
// Like package llvm, it is for one goroutine.
package debuginfo

import (
	"fmt"
	"slices"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/device/nvptx"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// Options describe the link that a Pass is part of.
type Options struct {
	Target   *target.Traits
	OptLevel int
	// KeepVariables keeps NVPTX's variables at any level, though ptxas then won't optimise.
	KeepVariables bool
}

// A Pass follows one module from before the optimiser to its generated code.
type Pass struct {
	Options
	nvptx bool
	// shared has the places of each variable in shared memory, by the number in its annotation.
	shared [][]sharedPiece
}

// New returns nil if there is nothing to do: for the CPU, and without debug information.
func New(m llvm.Module, o Options) *Pass {
	if !o.Target.GPU || len(m.NamedMetadata("llvm.dbg.cu")) == 0 {
		return nil
	}
	return &Pass{Options: o, nvptx: o.Target.Spec.Triple == nvptx.Triple}
}

// Emit has generate make the code of an optimised module, which it consumes.
func (p *Pass) Emit(m llvm.Module, kind llvm.FileKind, generate func(llvm.Module) ([]byte, error)) ([]byte, error) {
	// AMDGPU's assembly text is beyond repair, so it gets no variables.
	linesOnly := kind == llvm.Assembly && !p.nvptx
	m, err := p.finish(m, linesOnly)
	if err != nil {
		return nil, err
	}
	code, err := generate(m)
	switch {
	case err != nil || linesOnly:
		return code, err
	case p.nvptx:
		code, err = p.repairPTX(code)
	default:
		code, err = p.repairObject(code)
	}
	return code, internalError(err)
}

// number gives the target's DWARF number for an address space of IR.
func (p *Pass) number(space llvm.AddrSpace) uint64 {
	if p.nvptx {
		return uint64(nvptx.AddrSpace(space).DWARF())
	}
	return uint64(amdgpu.AddrSpace(space).DWARF())
}

// Move declares the variables of a stack slot at the address that replaces it.
// Their old records die with the slot.
func Move(slot, address llvm.Value) {
	fn := slot.Function()
	if !fn.HasDebugInfo() {
		return
	}
	for _, r := range fn.Records() {
		if declared := r.Declared(); declared != 0 && ir.Strip(declared) == slot {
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

// isFrameSlot says whether v has a fixed place in its function's frame.
func isFrameSlot(v llvm.Value) bool {
	return v.Opcode() == llvm.Alloca && v.Operand(0).IsConstant() && v.Block() == v.Function().Entry()
}

func isShared(v llvm.Value) bool {
	return v.Kind() == llvm.GlobalKind && v.Type().Space() == target.Shared
}

func isOptnone(fn llvm.Value) bool { return fn.Attr(llvm.OnFunction, "optnone") != 0 }

func sharedGlobals(m llvm.Module) []llvm.Value {
	return slices.DeleteFunc(m.Globals(), func(g llvm.Value) bool { return !isShared(g) })
}

func internalError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("internal error in the debug information: %w\nnote: -gline-tables-only or -g0 may avoid it", err)
}

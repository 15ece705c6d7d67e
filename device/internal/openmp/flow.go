package openmp

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// An access is a use of a local's address, in any function that it has reached.
type access struct {
	ir.Use
	origin
}

// An origin says how an address came to a value.
type origin struct {
	// inRegion says that the address came by way of a parallel region's arguments.
	inRegion bool
	// reducing says that the use is a reduction's, of its original variable.
	reducing bool
}

func (a access) writes() bool {
	switch a.User.Opcode() {
	case llvm.Store:
		return !a.StoresAddress()
	case llvm.Call:
		name := a.User.CalleeName()
		if name != "" && a.User.Callee().IsDeclaration() && !ir.IsIntrinsic(name) && !ir.IsRuntimeCall(a.User) {
			// A library's function, such as sincos or strcpy.
			return !strings.Contains(name, "printf")
		}
		return (strings.HasPrefix(name, "llvm.mem") || strings.HasPrefix(name, "omp_")) && a.User.Operand(0) == a.Operand
	}
	return a.isAtomicUpdate()
}

func (a access) reads() bool {
	return a.User.Opcode() == llvm.Load || strings.HasPrefix(a.User.CalleeName(), "llvm.mem") && a.User.Operand(1) == a.Operand
}

func (a access) isAtomicUpdate() bool {
	return isAtomicUpdate(a.User) && a.User.Operand(0) == a.Operand
}

func isAtomicUpdate(inst llvm.Value) bool {
	return inst.Opcode() == llvm.AtomicRMW || inst.Opcode() == llvm.CmpXchg
}

// finishingBlocks finds the code that one thread runs to end a region's reduction.
func finishingBlocks(m llvm.Module) map[llvm.Block]bool {
	finishing := map[llvm.Block]bool{}
	for _, call := range ir.Calls(m, "__kmpc_nvptx_parallel_reduce_nowait_v2") {
		edges := call.Block().Successors()
		if len(edges) < 2 {
			continue
		}
		// The split keeps the host's switch, whose default skips the code.
		update, done := edges[0], edges[1]
		if call.Block().Terminator().Opcode() == llvm.Switch {
			update, done = done, update
		}
		for _, block := range ir.Reach([]llvm.Block{update}, func(b llvm.Block) []llvm.Block {
			return slices.DeleteFunc(b.Successors(), func(next llvm.Block) bool { return next == done })
		}) {
			finishing[block] = true
		}
	}
	return finishing
}

// needsMainThread says whether the threads of an SPMD kernel's regions talk
// through a local of which each would have its own copy. clang globalises only
// some: not a team's reduction variables, nor its private arrays.
func (p *program) needsMainThread(k *kernel) bool {
	var sharedBytes uint64
	for _, f := range k.root.reachInPlace() {
		for _, local := range slices.Concat(f.Slots, f.callsTo("__kmpc_alloc_shared")) {
			if !p.globalised[local] {
				if p.isChangedByRegion(local) {
					return true
				}
				continue
			}
			// Every thread would construct and destroy the one shared object.
			if slices.ContainsFunc(p.trace(local).accesses, func(a access) bool { return !a.inRegion && strings.HasPrefix(a.User.CalleeName(), "_Z") }) {
				return true
			}
			size, _ := ir.SlotSize(local)
			sharedBytes += size
		}
	}
	return sharedBytes > sharedBudget
}

// isChangedByRegion leaves out a local that only takes a reduction's result,
// since the thread that holds that is the one that passes it on.
func (p *program) isChangedByRegion(local llvm.Value) bool {
	var reduced, read bool
	trail := p.trace(local)
	for _, a := range trail.accesses {
		switch {
		case !a.inRegion:
		case a.reducing:
			reduced = true
		case a.writes():
			return true
		case a.reads():
			read = true
		}
	}
	return trail.lost || reduced && read
}

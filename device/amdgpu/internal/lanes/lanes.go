// Package lanes lets the lanes of a wavefront wait for each other.
//
// They share one program counter, so a lane that spins would keep the lane that
// it waits for from ever running. A kernel that may wait is therefore cut at each
// wait, and becomes a loop in which every lane has a state: the cut at which it stands.
// Each round picks some lanes, and runs them to their next cuts. schedule.ll is that choice.
//
// The passes have no state and, like package llvm, are for one goroutine.
package lanes

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/rt"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A stop says when a lane goes on from a cut. The values are those of schedule.ll.
type stop int64

const (
	// atOnce is for a call or a return.
	atOnce stop = iota
	// yielding lets the other lanes run first.
	yielding
	// rejoining waits for lanes that are about to follow, for as long as some do.
	rejoining
	// meeting waits for every lane, as a barrier or a shuffle must.
	meeting

	stopKinds
)

// markers are the comments of inline assembly that ask for a cut. The device libraries' hardware.h writes them too.
var markers = map[stop]string{yielding: "; offcc.yield", rejoining: "; offcc.rejoin", meeting: "; offcc.meet"}

// ownTag marks an access of the device libraries. They yield where they must, so it is no sign of a wait.
const ownTag = "offcc.library"

// MarkWaits notes what the optimiser would hide by inlining: which accesses and votes are the device libraries' own.
var MarkWaits = pass.Pass{Name: "mark-waits", Run: func(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		// A program may wait by flushing, or through the routines of offcc_device.h.
		own := fn.Attr(llvm.OnFunction, rt.LibraryAttr) != 0 && !ir.HasPrefix(fn.Name(), "__kmpc_flush", "offcc_")
		for _, inst := range fn.Instructions() {
			switch {
			case own && isPoll(inst):
				inst.Tag(ownTag)
			case !own && isVote(inst.CalleeName()):
				llvm.Before(inst).Assembly(markers[meeting])
			}
		}
	}
	return nil
}}

// isVote recognises the operations that the libraries use among whichever lanes are active.
func isVote(name string) bool {
	return ir.HasPrefix(name, "llvm.amdgcn.ballot.", "llvm.amdgcn.readfirstlane.", "llvm.amdgcn.icmp.", "llvm.amdgcn.fcmp.")
}

func markerOf(inst llvm.Value) (stop, bool) {
	if inst.Opcode() == llvm.Call && inst.Callee().Kind() == llvm.InlineAsmKind {
		for kind, text := range markers {
			if inst.Callee().AssemblyText() == text {
				return kind, true
			}
		}
	}
	return 0, false
}

// stopBefore says whether an instruction needs a cut, and which.
func stopBefore(inst llvm.Value) (stop, bool) {
	if kind, ok := markerOf(inst); ok || inst.Opcode() != llvm.Call {
		return kind, ok
	}
	callee, name := inst.Callee(), inst.CalleeName()
	if callee.Kind() == llvm.InlineAsmKind {
		return meeting, strings.Contains(callee.AssemblyText(), "s_barrier")
	}
	return meeting, ir.IsIntrinsic(name) && !isVote(name) && callee.Attr(llvm.OnFunction, "convergent") != 0
}

// Schedule rewrites the kernels in which a lane may wait for another. It comes after the optimiser, which would undo it.
var Schedule = pass.Pass{Name: "schedule-lanes", Run: func(u *pass.Unit) error {
	m := u.Module
	p := survey(m)
	kernels := slices.DeleteFunc(ir.Definitions(m), func(fn llvm.Value) bool {
		limit := fn.Attr(llvm.OnFunction, amdgpu.BlockLimitAttr)
		return !fn.CallConv().IsKernel() || !p.yields[fn] || limit != 0 && limit.Text() == "1,1"
	})
	if len(kernels) > 0 {
		if err := p.schedule(kernels); err != nil {
			return err
		}
	}
	if len(p.yields)+len(p.meets) == 0 {
		return nil
	}
	for _, fn := range ir.Definitions(m) {
		for _, inst := range fn.Instructions() {
			if _, ok := markerOf(inst); ok {
				inst.Delete()
			}
		}
	}
	return nil
}}

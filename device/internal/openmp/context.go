package openmp

import (
	"math/bits"
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A Context is a set of places from which a function can be reached, with what
// its kernels keep track of. The values mirror the runtime's context.h.
type Context uint32

const (
	inSPMDTeam Context = 1 << iota
	inMainThread
	inSerialTeam
	inWholeRegion
	inPartRegion
	inWorkerRegion
	inNestedRegion

	keepsFrames
	sharesLocals
	readsLaunchEnv
	takesTurns

	anyPlace       = keepsFrames - 1
	outsideRegions = inSPMDTeam | inMainThread | inSerialTeam
	inActiveRegion = inWholeRegion | inPartRegion | inWorkerRegion
)

// The suffixes of the runtime's entry points that take a context.
const inContext, withFrame = ".in_context", ".with_frame"

func (c Context) value() llvm.Value { return llvm.Int32(int64(c)) }

// A function is a defined function with what the analysis learns about it.
type function struct {
	*ir.Node
	// callers includes the functions that start this one as a region.
	callees, callers []*function
	regions          []*region
	// leads says that a region may start while the function runs.
	leads   bool
	context Context
	kernels []*kernel
}

// A region is one call of ParallelEntry.
type region struct {
	call     llvm.Value
	outlined *function
	// whole says that it takes all the threads when an SPMD team reaches it.
	whole  bool
	number int64
	body   llvm.Value
}

func (f *function) callsTo(names ...string) []llvm.Value {
	var calls []llvm.Value
	for _, call := range f.LibraryCalls {
		if slices.Contains(names, call.CalleeName()) {
			calls = append(calls, call)
		}
	}
	return calls
}

// reach lists all that f may run, in its own place or in regions.
func (f *function) reach() []*function {
	return ir.Reach([]*function{f}, func(g *function) []*function {
		next := slices.Clone(g.callees)
		for _, r := range g.regions {
			next = append(next, r.outlined)
		}
		return next
	})
}

// reachInPlace lists all that f may run outside further regions.
func (f *function) reachInPlace() []*function {
	return ir.Reach([]*function{f}, func(g *function) []*function { return g.callees })
}

// enter records that f runs in some places, and so do the functions it reaches.
func (f *function) enter(places Context) {
	if places &^= f.context; places == 0 {
		return
	}
	f.context |= places
	for _, callee := range f.callees {
		callee.enter(places)
	}
	for _, r := range f.regions {
		r.outlined.enter(r.inner(places))
	}
}

// inner gives the places within a region that is reached from the outer ones.
func (r *region) inner(outer Context) Context {
	var inner Context
	if together := outer&(inSPMDTeam|inSerialTeam) != 0; together && r.whole {
		inner |= inWholeRegion
	} else if together {
		inner |= inPartRegion
	}
	if outer&inMainThread != 0 {
		inner |= inWorkerRegion
	}
	if outer&^outsideRegions != 0 {
		inner |= inNestedRegion
	}
	return inner
}

// planFrames decides which kernels keep frames. A function that consults its
// context is compiled one way for all its kernels, so the need spreads.
func (p *program) planFrames(runtime llvm.Module) {
	var needy []*function
	consults := map[*function]bool{}
	for _, f := range p.order {
		changesFrame := false
		for _, call := range f.LibraryCalls {
			name := call.CalleeName()
			changesFrame = changesFrame || runtime.Function(name+withFrame) != 0
			consults[f] = consults[f] || name == ParallelEntry || runtime.Function(name+inContext) != 0
		}
		places := f.context & anyPlace
		uncertain := bits.OnesCount32(uint32(places)) > 1 || places == inNestedRegion
		if changesFrame || consults[f] && uncertain {
			needy = append(needy, f)
		}
	}
	for len(needy) > 0 {
		f := needy[0]
		needy = needy[1:]
		for _, k := range f.kernels {
			for _, g := range k.reaches {
				if g.context&keepsFrames == 0 && consults[g] {
					needy = append(needy, g)
				}
				g.context |= keepsFrames
			}
		}
	}
}

package openmp

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// ChooseModes decides which threads run the code outside each kernel's parallel regions.
var ChooseModes = onProgram("choose-modes", func(p *program, _ *pass.Unit) error {
	for _, k := range p.kernels {
		switch {
		case k.start == 0:
		case !k.root.leads:
			k.note(modeAttr, string(serialKernel))
		case k.config.SPMD && !p.needsMainThread(k):
			k.note(modeAttr, string(spmdKernel))
		default:
			k.note(modeAttr, string(genericKernel))
		}
	}
	return nil
})

// needsMainThread says whether the threads of an SPMD kernel's regions may talk
// through a local of which each would have its own copy. clang globalises only
// some: not a team's reduction variables, nor its private arrays.
func (p *program) needsMainThread(k *kernel) bool {
	var sharedBytes uint64
	for _, f := range k.root.reachInPlace() {
		if !f.leads {
			continue
		}
		for _, local := range slices.Concat(f.Allocas, byValueParams(f.Function), f.callsTo(allocShared)) {
			trail := p.trace(local)
			if !f.teamShares(local) {
				// A local that only takes a reduction's result is safe: the thread that holds that passes it on.
				if trail.lost || trail.written || trail.reduced && trail.read {
					return true
				}
				continue
			}
			// Every thread would construct and destroy the one shared object.
			if trail.lost || trail.calledOutside {
				return true
			}
			size, _ := ir.AllocaSize(local)
			sharedBytes += size
		}
	}
	return sharedBytes > sharedBudget
}

// teamShares says whether an SPMD team has one copy of a local of f, in shared memory.
func (f *function) teamShares(local llvm.Value) bool {
	return local.Opcode() == llvm.Alloca && local.HasTag(globalisedTag) && f.runsOncePerTeam()
}

// runsOncePerTeam says whether a team has at most one call of f in progress.
func (f *function) runsOncePerTeam() bool {
	return f.context&anyPlace&^outsideRegions == 0 && !f.IsRecursive()
}

func byValueParams(fn llvm.Value) []llvm.Value {
	var params []llvm.Value
	for i, param := range fn.Params() {
		if fn.Attr(llvm.OnParam(i), "byval") != 0 {
			params = append(params, param)
		}
	}
	return params
}

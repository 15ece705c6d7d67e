// Package openmp lowers a front end's OpenMP device code onto offcc's GPU runtime.
//
// It finds the places (team, parallel region, nested region) from which each
// function can be reached, and passes them to the runtime as a constant. That
// lets a simple kernel fold to its bare loop with no whole-program optimiser.
//
// No GPU thread can address another's stack, so a local stays there only if the
// trace of its address proves that no other thread uses it. Each pass analyses
// the module afresh, and leaves what later ones need in the IR. Like package
// llvm, it is for one goroutine.
package openmp

import (
	"strings"

	"github.com/offcc/offcc/internal/ir/llvm"
)

// ParallelEntry is the function by which front ends start a parallel region.
const ParallelEntry = "__kmpc_parallel_60"

// The arguments of ParallelEntry.
const (
	parallelCondition = 2
	parallelThreads   = 3
	parallelOutlined  = 5
	parallelWrapper   = 6
	parallelArgs      = 7
	parallelCount     = 8
)

// AnyThreads is the thread count of a region with no num_threads clause.
const AnyThreads = -1

// RegionReduce and TeamsReduce combine the private copies of a reduction's variables.
const (
	RegionReduce = "__kmpc_nvptx_parallel_reduce_nowait_v2"
	TeamsReduce  = "__kmpc_nvptx_teams_reduce_nowait_v2"
)

// SPMDBarrier is a barrier of an SPMD team outside its regions. In any other place it does nothing.
const SPMDBarrier = "__offcc_spmd_barrier"

// kernelStart is the call with which each OpenMP kernel begins.
const kernelStart = "__kmpc_target_init"

// flang's loops pass the runtime their body, and then what it captures.
const loopBody, loopCaptured = 1, 2

func isBodyLoop(call llvm.Value) bool {
	name := call.CalleeName()
	return strings.HasPrefix(name, "__kmpc_") && strings.Contains(name, "_static_loop") && len(call.Args()) > loopCaptured
}

// ReductionBranch finds where a reduction's call leads: to update, in the one thread
// that adds the result to the original variables, and to done in the others.
func ReductionBranch(call llvm.Value) (update, done llvm.Block, ok bool) {
	return branchOn(call, 1)
}

// branchOn finds the blocks that follow a call's own when its result is n, and when it is not.
func branchOn(call llvm.Value, n int64) (equal, other llvm.Block, ok bool) {
	branch, edges := call.Block().Terminator(), call.Block().Successors()
	if len(edges) < 2 {
		return 0, 0, false
	}
	switch test := branch.Operand(0); {
	case branch.Opcode() == llvm.Switch:
		return edges[1], edges[0], test == call && branch.CaseValues()[0].IsInt(n)
	case test.Opcode() == llvm.ICmp:
		return edges[0], edges[1], test.Predicate() == llvm.Equal && test.Operand(0) == call && test.Operand(1).IsInt(n)
	}
	return 0, 0, false
}

// DebugBody gives the function that holds an outlined function's code. Under
// -g, clang moves the code into a second function with the source's types.
func DebugBody(outlined llvm.Value) llvm.Value {
	if blocks := outlined.Blocks(); len(blocks) == 1 {
		last := blocks[0].Terminator().Previous()
		if last != 0 && strings.Contains(last.CalleeName(), "_debug__") && last.Callee().Linkage().IsLocal() {
			return last.Callee()
		}
	}
	return outlined
}

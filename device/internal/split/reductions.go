package split

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// The arguments of __kmpc_reduce.
const (
	reduceCount   = 2
	reduceList    = 4
	reduceCombine = 5
)

// A reduction is a host call of __kmpc_reduce, with the switch on its result.
// Case 1 adds the private copies to the originals; case 2 does so atomically.
type reduction struct {
	call, choice llvm.Value
	acrossTeams  bool
	// finishing holds the blocks of the two cases.
	finishing []llvm.Block
}

// findReductions leaves out a call of another shape. The device runtime has no
// __kmpc_reduce, so that fails the link if a kernel reaches it.
func findReductions(m llvm.Module, forks *forkSet) []*reduction {
	teamBodies := map[llvm.Value]bool{}
	for _, f := range forks.all {
		if f.kind == teamsFork {
			teamBodies[f.body()] = true
		}
	}
	var reductions []*reduction
	for _, call := range ir.Calls(m, "__kmpc_reduce", "__kmpc_reduce_nowait") {
		users := call.Users()
		if len(call.Args()) <= reduceCombine || call.Operand(reduceCombine).Kind() != llvm.FunctionKind || len(users) != 1 || users[0].Opcode() != llvm.Switch {
			continue
		}
		edges := users[0].Block().Successors()
		if len(edges) != 3 || !users[0].CaseValues()[0].IsInt(1) || !users[0].CaseValues()[1].IsInt(2) {
			continue
		}
		reductions = append(reductions, &reduction{call, users[0], teamBodies[call.Function()], ir.BlocksUntil(edges[0], edges[1:]...)})
	}
	return reductions
}

// ConvertReductions gives each reduction the form that clang's device pass does, but for its helpers, which the link writes.
var ConvertReductions = derivingForGPU("convert-reductions", func(u *pass.Unit) error {
	for _, r := range findReductions(u.Module, findForks(u.Module)) {
		r.choice.SetSuccessor(2, r.choice.Block().Successors()[0])
		for _, end := range r.ends() {
			end.Delete()
		}
		list, combiner := r.call.Operand(reduceList), r.call.Operand(reduceCombine)
		if r.call.Attr(llvm.OnFunction, leagueAttr) != 0 {
			openmp.StartReduction(llvm.Before(r.call), r.call.Operand(0), list, combiner, false)
			r.acrossTeams = true
		}
		ir.Replace(r.call, openmp.StartReduction(llvm.Before(r.call), r.call.Operand(0), list, combiner, r.acrossTeams))
	}
	return nil
})

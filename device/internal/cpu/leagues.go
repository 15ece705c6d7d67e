package cpu

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

const (
	forkTeams  = "__kmpc_fork_teams"
	forkRegion = "__kmpc_fork_call"
	staticInit = "__kmpc_for_static_init"
	teamNumber = "omp_get_team_num"
	// forkBody is the operand of either fork that holds the outlined function. Its arguments follow.
	forkBody = 2
)

// TeamsInTurn runs a league's teams one after another where libomp would get it wrong. Outside its parallel
// regions, a team of libomp's counts the threads that wait for one: tasks crash there, a barrier hangs, and
// a loop loses their share. And a region whose `if` clause fails forgets its team's number, and reduces as a league.
// Fortran's teams all take turns, so that each has as many threads as it asks for.
var TeamsInTurn = pass.Pass{Name: "run-teams-in-turn", Run: func(u *pass.Unit) error {
	m := u.Module
	if m.Function(forkTeams) == 0 {
		return nil
	}
	graph := ir.NewGraph(m, forkRegion)
	var leagues []llvm.Value
	var kept []*ir.Node
	for _, fork := range ir.Calls(m, forkTeams) {
		if body := graph.Node(ir.Strip(fork.Operand(forkBody))); body != nil && (ir.IsMLIROutlined(body.Function) || slices.ContainsFunc(libraryCalls(body), isWrongInTeams)) {
			leagues = append(leagues, fork)
		} else if body != nil {
			kept = append(kept, body)
		}
	}
	// libomp's own way has the teams meet, which fails an assertion if their threads have run tasks before.
	for _, call := range libraryCalls(kept...) {
		if ir.HasPrefix(call.CalleeName(), "__kmpc_reduce", "__kmpc_end_reduce") {
			ir.LockReduction(call)
		}
	}
	if len(leagues) == 0 {
		return nil
	}
	for _, fork := range leagues {
		runInTurn(fork)
	}
	followMembership(m)
	return nil
}}

// libraryCalls lists those that some functions may reach, each once.
func libraryCalls(from ...*ir.Node) (calls []llvm.Value) {
	for _, n := range ir.Reach(from, func(n *ir.Node) []*ir.Node { return n.Callees }) {
		calls = append(calls, n.LibraryCalls...)
	}
	return calls
}

// rightInTeams start the names of the routines that work in the sequential code of libomp's teams.
var rightInTeams = []string{
	forkRegion, "__kmpc_push_num_threads", "__kmpc_push_proc_bind", "__kmpc_global_thread_num", "__kmpc_for_static_fini",
	"__kmpc_end_reduce", "__kmpc_critical", "__kmpc_end_critical", "__kmpc_flush",
	"__kmpc_alloc", "__kmpc_aligned_alloc", "__kmpc_free", "omp_alloc", "omp_free", "omp_set_lock", "omp_unset_lock", "omp_test_lock",
	teamNumber, "omp_get_num_teams", "omp_get_thread_num", "omp_get_max_threads", "omp_get_thread_limit",
	"omp_is_initial_device", "omp_get_device_num", "omp_get_wtime", "__llvm_omp_", "__offcc_",
}

func isWrongInTeams(call llvm.Value) bool {
	switch name := call.CalleeName(); {
	case strings.HasPrefix(name, staticInit):
		return !isDistribute(call)
	case strings.HasPrefix(name, "__kmpc_reduce"):
		// In the construct's own code, it is the league's.
		return !strings.HasPrefix(call.Function().Name(), ir.RegionPrefix)
	default:
		return ir.IsRuntimeCall(call) && !ir.HasPrefix(name, rightInTeams...)
	}
}

func isDistribute(init llvm.Value) bool {
	const schedule, chunked, blocked = 2, 91, 92
	return init.Operand(schedule).IsInt(chunked) || init.Operand(schedule).IsInt(blocked)
}

// runInTurn replaces a fork of teams by a loop.
func runInTurn(fork llvm.Value) {
	fn := fork.Function()
	m, int32Type := fn.Module(), llvm.Int(32)
	wanted, limit := llvm.Int32(0), llvm.Int32(0)
	for _, push := range ir.Select(fn, llvm.Call) {
		// The clauses come last in each form of this call.
		if args := push.Args(); strings.HasPrefix(push.CalleeName(), "__kmpc_push_num_teams") {
			wanted, limit = args[len(args)-2], args[len(args)-1]
			push.Delete()
		}
	}
	thread, zero := ir.NewAlloca(fn, int32Type, 4), ir.NewAlloca(fn, int32Type, 4)
	b := llvm.Before(fork)
	b.Store(ir.CallNamed(b, m, "__kmpc_global_thread_num", int32Type, fork.Operand(0)), thread)
	b.Store(llvm.Int32(0), zero)
	teams := ir.CallNamed(b, m, "__offcc_league_size", int32Type, wanted)
	team, end := ir.Repeat(teams, fork)
	b = llvm.Before(end)
	task := ir.CallNamed(b, m, "__offcc_begin_team", ir.Ptr(), team, teams, limit)
	b.CallAs(llvm.Signature(llvm.Void(), bodyParams(fork)...), fork.Operand(forkBody), append([]llvm.Value{thread, zero}, fork.Args()[forkBody+1:]...)...)
	ir.CallNamed(b, m, "__offcc_end_team", llvm.Void(), task)
	fork.Delete()
}

// bodyParams gives the types of what a fork's body gets: two thread numbers, and the fork's own arguments.
func bodyParams(fork llvm.Value) []llvm.Type {
	params := []llvm.Type{ir.Ptr(), ir.Ptr()}
	for _, arg := range fork.Args()[forkBody+1:] {
		params = append(params, arg.Type())
	}
	return params
}

// followMembership has every thread know its team, and sends the questions about teams to routines that serve both kinds of league.
func followMembership(m llvm.Module) {
	for _, fn := range ir.Definitions(m) {
		// This thread may have served a team before.
		if strings.HasPrefix(fn.Name(), ir.RegionPrefix) && !fn.Linkage().IsLocal() {
			ir.CallNamed(llvm.Before(ir.AfterAllocas(fn)), m, "__offcc_join_team", llvm.Void(), llvm.Int64(0))
		}
	}
	for _, fork := range ir.Calls(m, forkRegion, forkTeams) {
		passMembership(fork)
	}
	for _, init := range ir.Calls(m, ir.LoopVariants(staticInit)...) {
		if isDistribute(init) {
			init.SetCallee(m.Declare("__offcc_distribute"+strings.TrimPrefix(init.CalleeName(), staticInit), init.CallType()))
		}
	}
	for _, name := range []string{teamNumber, "omp_get_num_teams"} {
		if routine := m.Function(name); routine != 0 {
			routine.SetName("__offcc_" + strings.TrimPrefix(name, "omp_get_"))
		}
	}
}

// passMembership gives a fork a last argument, and a body that first joins that team.
func passMembership(fork llvm.Value) {
	m, body, args, params := fork.Function().Module(), fork.Operand(forkBody), fork.Args(), bodyParams(fork)
	member := ir.Helper(m, "offcc.team_member", append(slices.Clone(params), llvm.Int(64))...)
	b, own := llvm.Before(ir.Body(member)), member.Params()
	ir.CallNamed(b, m, "__offcc_join_team", llvm.Void(), own[len(params)])
	b.CallAs(llvm.Signature(llvm.Void(), params...), body, own[:len(params)]...)

	b = llvm.Before(fork)
	args = append(args, ir.CallNamed(b, m, "__offcc_membership", llvm.Int(64)))
	args[forkBody-1], args[forkBody] = llvm.Int32(int64(len(args)-forkBody-1)), member
	ir.Replace(fork, b.Call(fork.Callee(), args...))
}

package openmp

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// SpreadLeagues gives whole teams to the kernels that are one `distribute` loop with no region, as `teams loop`
// with a call and `teams distribute simd` are. Each thread does what a team of one would. That is right
// where nothing shows which team runs an iteration, and either the number of teams is the
// runtime's to choose, or the iterations may run at once. Any other kernel stays serial.
var SpreadLeagues = onProgram("spread-leagues", func(p *program, _ *pass.Unit) error {
	for _, k := range p.kernels {
		if inits := k.teamLoops(); k.mode == serialKernel && len(inits) == 1 && len(p.functions[inits[0].Function()].kernels) == 1 {
			if loop := findLoop(inits[0]); loop != nil {
				p.spreadLeague(k, loop)
			}
		}
	}
	return nil
})

func (p *program) spreadLeague(k *kernel, loop *staticLoop) {
	init := loop.init
	reductions := p.functions[init.Function()].callsTo(TeamsReduce)
	// clang gives `teams loop` the bounds of a combined construct, which has no code around its loop.
	teamsLoop := strings.HasPrefix(ir.Strip(init.Operand(InitLower)).Name(), ".omp.comb.lb")
	concurrent := teamsLoop || loop.isConcurrent() && !ir.InLoop(init.Block())
	chunked := Schedule(init) == TeamsChunked
	switch {
	case chunked && !concurrent && !isBlockSize(init.Operand(initChunk)), !chunked && Schedule(init) != TeamsBlocked:
		return
	case !concurrent && loop.carriesState(false), !p.onlyLoops(k.root, loop), !p.suitsThreads(k):
		return
	}
	if chunked {
		init.SetOperand(InitSchedule, llvm.Int32(leagueChunked))
	} else {
		init.SetOperand(InitSchedule, llvm.Int32(leagueCyclic))
		loop.stepByStride()
	}
	for _, call := range reductions {
		reduceInTeamFirst(call)
	}
	spread := offload.SpreadTeams
	// Code around the loop may add to a reduction once for each team.
	if teamsLoop || concurrent && len(reductions) == 0 {
		spread = offload.SpreadAlways
	}
	// A lone team may read before its loop what the loop then writes.
	if spread == offload.SpreadAlways && !teamsLoop {
		ir.CallNamed(llvm.Before(init), p.module, SPMDBarrier, llvm.Void())
	}
	k.note(modeAttr, string(spmdKernel))
	k.note(spreadAttr, string(spread))
	k.note(turnsAttr, "1")
}

// reduceInTeamFirst combines the threads' values, since a reduction across teams takes only the first's.
func reduceInTeamFirst(call llvm.Value) {
	args := call.Args()
	ir.CallNamed(llvm.Before(call), call.Function().Module(), RegionReduce, llvm.Int(32), args[0], args[3], args[4], args[5], args[6])
}

// isConcurrent says whether the source lets the iterations run at once, by `simd` with no safelen.
// clang calls the accesses of any chunked loop parallel, so that alone is not enough.
func (l *staticLoop) isConcurrent() bool {
	return !slices.ContainsFunc(l.steps, func(step llvm.Value) bool {
		latch := step.Block().Terminator()
		vectorised := latch.LoopProperty("llvm.loop.vectorize.enable")
		return len(latch.LoopProperty("llvm.loop.parallel_accesses")) == 0 || len(vectorised) != 1 || vectorised[0].IsInt(0)
	})
}

// onlyLoops says whether f has no effect but in the loop, and in the last steps of its lastprivate and reduction clauses.
func (p *program) onlyLoops(f *function, loop *staticLoop) bool {
	local := map[llvm.Value]bool{}
	for _, alloca := range f.Allocas {
		for _, use := range ir.AddressUses(alloca) {
			local[use.Operand] = true
		}
	}
	for _, block := range ir.Reach([]llvm.Block{f.Function.Entry()}, loop.everyTeamsWays) {
		if loop.blocks[block] {
			continue
		}
		for _, inst := range block.Instructions() {
			_, written, known := accesses(inst)
			switch name := inst.CalleeName(); {
			case known && !slices.ContainsFunc(written, func(address llvm.Value) bool { return !local[address] }):
			case inst.Opcode() == llvm.Alloca, ir.IsMarker(name), slices.Contains(leagueCalls, name):
			case name == "" || p.functions[inst.Callee()] == nil || ir.InLoop(block) || len(inst.Callee().Users()) > 1:
				return false
			case !p.onlyLoops(p.functions[inst.Callee()], loop):
				return false
			}
		}
	}
	return true
}

// everyTeamsWays gives a block's successors, but for those that only one team of the league takes.
func (l *staticLoop) everyTeamsWays(block llvm.Block) []llvm.Block {
	ways := block.Successors()
	for _, inst := range block.Instructions() {
		if inst.CalleeName() != TeamsReduce {
			continue
		}
		if _, done, ok := ReductionBranch(inst); ok {
			return []llvm.Block{done}
		}
	}
	if branch := block.Terminator(); branch.Opcode() == llvm.Br && len(ways) == 2 {
		if test := branch.Operand(0); test.Opcode() == llvm.ICmp && test.Predicate() == llvm.NotEqual && test.Operand(1).IsInt(0) &&
			loadedFrom(test.Operand(0)) == ir.Strip(l.init.Operand(initLast)) {
			return ways[1:]
		}
	}
	return ways
}

// leagueCalls are the runtime's functions that a spread kernel may call, beside those of its loop.
var leagueCalls = []string{kernelStart, TeamsReduce, "__kmpc_reduction_get_fixed_buffer", "omp_is_initial_device", "omp_get_device_num",
	"omp_get_num_devices", "omp_get_initial_device"}

// largestSpreadStack bounds a spread kernel's locals, of which the device then holds a copy for each thread.
const largestSpreadStack = 4 << 10

// suitsThreads says whether a kernel's code can't tell a thread from a team, and takes no memory that so many would exhaust.
func (p *program) suitsThreads(k *kernel) bool {
	suits, updates := true, false
	var stack uint64
	var locals []llvm.Value
	// This leaves out the helpers of a reduction.
	ir.Reach([]*function{k.root}, func(f *function) (callees []*function) {
		suits = suits && !f.CallsIndirectly && !f.IsRecursive()
		locals = append(locals, f.Allocas...)
		for _, inst := range f.Function.Instructions() {
			switch op := inst.Opcode(); {
			case slices.ContainsFunc(inst.Operands(), isTeamVariable):
				suits = false
			case op == llvm.Alloca:
				stack += min(sizeOrMax(inst), largestSpreadStack+1)
			case op == llvm.Call && p.functions[inst.Callee()] != nil:
				callees = append(callees, p.functions[inst.Callee()])
			case op == llvm.Call:
				suits = suits && p.librarySuitsThreads(inst)
			default:
				updates = updates || p.scopeOf(inst) > teamScope
			}
		}
		return callees
	})
	// Such a local would go to the heap.
	return suits && stack <= largestSpreadStack && (!updates || !slices.ContainsFunc(locals, func(local llvm.Value) bool {
		return p.trace(local).lost || p.trace(local).atomic
	}))
}

func isTeamVariable(v llvm.Value) bool {
	v = ir.Base(v)
	return v.Kind() == llvm.GlobalKind && v.Type().Space() == target.Shared
}

func (p *program) librarySuitsThreads(call llvm.Value) bool {
	switch name := call.CalleeName(); {
	case slices.Contains(leagueCalls, name):
		return true
	case ir.IsRuntimeCall(call):
		return isUniformCall(call) && !strings.HasPrefix(name, "omp_")
	case ir.IsIntrinsic(name):
		return p.scopeOf(call) == noScope && (len(call.Args()) > 0 || call.Type().Kind() == llvm.VoidKind)
	default:
		return name != "" && !strings.Contains(name, "alloc") && !ir.HasPrefix(name, "offcc_", "ompx_", "llvm_omp_", "_Zn", "posix_memalign", "strdup", "strndup", fortranPrefix) &&
			!slices.ContainsFunc(call.Args(), func(arg llvm.Value) bool { return arg.Kind() == llvm.FunctionKind }) && p.usageOf(name) != sorts
	}
}

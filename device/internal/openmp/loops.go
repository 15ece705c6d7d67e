package openmp

import (
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// The schedule codes, which mirror the runtime's schedule.h.
const (
	ThreadsChunked = 33
	ThreadsBlocked = 34
	TeamsChunked   = 91
	TeamsBlocked   = 92

	// ThreadsCyclic deals single iterations in turn, keeping the loop's upper bound.
	ThreadsCyclic      = 201
	threadsAcrossTeams = 202
	teamsWhole         = 203
	// TeamsAnyWay is TeamsBlocked for a loop whose schedule the user may have left open.
	TeamsAnyWay = 204
	teamsInRuns = 205
	// ThreadsAnyWay is the same for ThreadsBlocked. ChooseSchedules replaces it.
	ThreadsAnyWay = 206
	// These deal a distribute loop's iterations to all the launch's threads in turn.
	leagueCyclic  = 207
	leagueChunked = 208
)

// The arguments of the static_init entry points.
const (
	InitSchedule = 2
	initLast     = 3
	InitLower    = 4
	InitUpper    = 5
	InitStride   = 6
	initChunk    = 8
)

// ThreadsInit and TeamsInit are the stems of those entry points' names.
const (
	ThreadsInit = "__kmpc_for_static_init"
	TeamsInit   = "__kmpc_distribute_static_init"
)

// Schedule is a static_init call's schedule, without its modifiers.
func Schedule(init llvm.Value) int64 {
	const modifiers = 3 << 29
	code, _ := init.Operand(InitSchedule).Int()
	return code &^ modifiers
}

// SpreadLoops makes `distribute parallel for` one loop, so that a thread
// enters the region, and reduces, once rather than once per chunk. A plain loop
// strides over the grid. A collapsed one is worth several turns for each thread,
// so each team takes a run of iterations, which keeps neighbours close in time.
// So it does for a loop with a schedule clause. Any other loop keeps the schedule that it has.
var SpreadLoops = onProgram("spread-loops", (*program).spreadLoops)

func (p *program) spreadLoops(*pass.Unit) error {
	for _, f := range p.order {
		// The runtime itself spreads flang's loops.
		if len(f.callsTo(ir.LoopVariants("__kmpc_distribute_for_static_loop")...)) > 0 {
			f.wantTurns(1)
			for _, k := range f.kernels {
				k.note(boundedAttr, "")
			}
		}
		f.spreadInRegion()
		outer := f.callsTo(ir.LoopVariants(TeamsInit)...)
		if places := f.context & anyPlace; places != inSPMDTeam && places != inSerialTeam || len(outer) != 1 || len(f.regions) != 1 {
			continue
		}
		byBlockSize := Schedule(outer[0]) == TeamsChunked && isBlockSize(outer[0].Operand(initChunk))
		inner := f.regions[0].outlined.ownLoop()
		cyclic := inner != 0 && (Schedule(inner) == ThreadsCyclic || Schedule(inner) == ThreadsChunked && inner.Operand(initChunk).IsInt(1))
		switch {
		case byBlockSize && !cyclic:
			// Chunks of one iteration for each thread would leave the user's schedule nothing to deal.
			outer[0].SetOperand(InitSchedule, llvm.Int32(teamsInRuns))
		case !cyclic, !f.regions[0].whole, !byBlockSize && Schedule(outer[0]) != TeamsAnyWay:
		case isCollapsed(inner):
			outer[0].SetOperand(InitSchedule, llvm.Int32(teamsInRuns))
			inner.SetOperand(InitSchedule, llvm.Int32(ThreadsCyclic))
			f.wantTurns(collapsedTurns)
		default:
			outer[0].SetOperand(InitSchedule, llvm.Int32(teamsWhole))
			inner.SetOperand(InitSchedule, llvm.Int32(threadsAcrossTeams))
			f.wantTurns(1)
		}
	}
	return nil
}

// collapsedTurns is enough iterations to repay a thread's reciprocals.
const collapsedTurns = 16

func (f *function) wantTurns(turns uint32) {
	for _, k := range f.kernels {
		k.note(turnsAttr, strconv.Itoa(int(max(k.turns(), turns))))
	}
}

// isCollapsed says whether a loop seems to find its indices by dividing a 64-bit counter. Only speed depends on it.
func isCollapsed(init llvm.Value) bool {
	return strings.Contains(init.CalleeName(), "_8") && slices.ContainsFunc(init.Function().Instructions(), func(inst llvm.Value) bool {
		op := inst.Opcode()
		return (op == llvm.SDiv || op == llvm.UDiv) && inst.Type() == llvm.Int(64) && !inst.Operand(1).IsConstant() && ir.InLoop(inst.Block())
	})
}

func isBlockSize(chunk llvm.Value) bool {
	if op := chunk.Opcode(); op == llvm.SExt || op == llvm.ZExt {
		chunk = chunk.Operand(0)
	}
	return chunk.CalleeName() == "__kmpc_get_hardware_num_threads_in_block"
}

// ownLoop finds the one static loop of a region's code.
func (f *function) ownLoop() llvm.Value {
	if body := DebugBody(f.Function); body != f.Function {
		f = f.callees[slices.IndexFunc(f.callees, func(g *function) bool { return g.Function == body })]
	}
	if loops := f.callsTo(ir.LoopVariants(ThreadsInit)...); len(loops) == 1 {
		return loops[0]
	}
	return 0
}

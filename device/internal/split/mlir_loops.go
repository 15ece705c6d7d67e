package split

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

const (
	// compositeInit has the arguments of openmp.ThreadsInit, and the team's upper bound before the stride.
	compositeInit = "__kmpc_dist_for_static_init"
	dispatchInit  = "__kmpc_dispatch_init"
	// dealtAttr keeps a region of host IR from being dealt again, if that IR is split later.
	dealtAttr = "offcc-dealt"
)

// DealLoops shares out the iterations of MLIR's `distribute parallel do`. With a chunk size or a schedule
// that is not static, its own code has every team run every iteration, or loses some.
var DealLoops = deriving("deal-mlir-loops", func(u *pass.Unit) error {
	composite := map[llvm.Value]bool{}
	for _, f := range findForks(u.Module).all {
		switch inits := callsIn(f.outlined, openmp.ThreadsInit); {
		case isComposite(f):
			composite[f.outlined] = true
			if f.outlined.Attr(llvm.OnFunction, dealtAttr) != 0 {
				continue
			}
			f.outlined.AddAttrs(llvm.OnFunction, llvm.StringAttr(dealtAttr, ""))
			if !dealComposite(f.outlined, u.Target.GPU) && pass.State[progress](u).forDevice {
				ir.MarkUnsupported(ir.AfterAllocas(f.outlined), "this form of `distribute parallel do` (write `distribute` and `parallel do` on loops of their own)")
			}
		case u.Target.GPU && f.kind == parallelFork && ir.IsMLIROutlined(f.outlined) && len(inits) == 1 && openmp.Schedule(inits[0]) == openmp.ThreadsBlocked:
			inits[0].SetOperand(openmp.InitSchedule, llvm.Int32(openmp.ThreadsAnyWay))
		}
	}
	if u.Target.GPU {
		return nil
	}
	// The CPU device's routines take an empty loop of MLIR's for the longest there is.
	for _, init := range ir.Calls(u.Module, ir.LoopVariants(openmp.ThreadsInit)...) {
		if fn := init.Function(); openmp.Schedule(init) == openmp.TeamsBlocked && !composite[fn] && distributes(fn) {
			narrowToTeam(init)
			init.Delete()
		}
	}
	return nil
})

func dealComposite(region llvm.Value, gpu bool) bool {
	blocked, chunked, dynamic := callsIn(region, compositeInit), callsIn(region, openmp.ThreadsInit), callsIn(region, dispatchInit)
	// Nothing below says which thread has the last iteration. flang's lastprivate doesn't ask.
	if slices.ContainsFunc(ir.Select(region, llvm.Load), func(load llvm.Value) bool { return strings.HasPrefix(load.Operand(0).Name(), "p.lastiter") }) {
		return false
	}
	switch {
	case len(blocked) > 0 && len(chunked)+len(dynamic) == 0:
		dealBlocks(blocked[0], gpu)
		// dist_schedule(static) adds a second call.
		for _, init := range blocked {
			init.Delete()
		}
	case len(dynamic) == 1 && len(blocked)+len(chunked) == 0:
		// These bounds count from 1.
		const lower, upper = 3, 4
		init := dynamic[0]
		c, t := sumsBefore(init), init.Operand(upper).Type()
		first, count := c.teamShare(c.wide(init.Operand(upper)))
		init.SetOperand(lower, c.Convert(c.add(first, llvm.Int64(1)), t))
		init.SetOperand(upper, c.Convert(c.add(first, count), t))
	case len(chunked) > 0 && len(blocked)+len(dynamic) == 0:
		return dealChunks(region, chunked)
	default:
		return false
	}
	return true
}

// dealBlocks deals to the teams and then to the threads. On a GPU, the link may make one loop of the two.
func dealBlocks(init llvm.Value, gpu bool) {
	m, b := init.Function().Module(), llvm.Before(init)
	args := slices.Delete(init.Args(), openmp.InitStride, openmp.InitStride+1)
	schedules := []int64{openmp.TeamsAnyWay, openmp.ThreadsAnyWay}
	if !gpu {
		narrowToTeam(init)
		b, schedules = llvm.Before(init), []int64{openmp.ThreadsBlocked}
	}
	for _, schedule := range schedules {
		args[openmp.InitSchedule] = llvm.Int32(schedule)
		ir.CallNamed(b, m, openmp.ThreadsInit+strings.TrimPrefix(init.CalleeName(), compositeInit), llvm.Void(), args...)
	}
}

// narrowToTeam changes a static loop's bounds, which start from 0, to those of this team's block.
func narrowToTeam(init llvm.Value) {
	c, t := sumsBefore(init), init.Args()[len(init.Args())-1].Type()
	trips := c.add(c.Load(t, init.Operand(openmp.InitUpper)), llvm.ConstInt(t, 1))
	first, count := c.teamShare(c.wide(trips))
	c.Store(c.Convert(first, t), init.Operand(openmp.InitLower))
	c.Store(c.Convert(c.add(c.add(first, count), llvm.Int64(-1)), t), init.Operand(openmp.InitUpper))
}

// dealChunks keeps MLIR's loop over a thread's chunks, and replaces their number, starts and lengths.
func dealChunks(region llvm.Value, inits []llvm.Value) bool {
	named := func(prefix string) llvm.Value {
		all := slices.DeleteFunc(region.Instructions(), func(inst llvm.Value) bool { return !strings.HasPrefix(inst.Name(), prefix) })
		if len(all) != 1 {
			return 0
		}
		return all[0]
	}
	chunks, turn, length := named("omp_dispatch.tripcount"), named("omp_dispatch.iv"), named("omp_chunk.tripcount")
	if chunks == 0 || turn == 0 || length == 0 || length.Opcode() != llvm.Select || length.Operand(1).Opcode() != llvm.Sub {
		return false
	}
	start, t := length.Operand(1).Operand(1), length.Type()

	c := sumsBefore(inits[0])
	trips := c.wide(length.Operand(1).Operand(0))
	var teamChunk, threadChunk llvm.Value
	for _, init := range inits {
		if size := init.Args()[len(init.Args())-1]; size.IsInt(0) {
			continue
		} else if size = c.most(c.least(c.wide(size), trips), llvm.Int64(1)); isDistribute(init) {
			teamChunk = size
		} else {
			threadChunk = size
		}
	}
	// The team has runs of iterations: rounds of them, each span long but perhaps the last.
	thread, threads := c.ask("omp_get_thread_num"), c.ask("omp_get_num_threads")
	first, span, rounds, stride := llvm.Value(0), teamChunk, llvm.Int64(1), llvm.Int64(0)
	if teamChunk == 0 {
		first, span = c.teamShare(trips)
	} else {
		first, stride = c.times(c.ask("omp_get_team_num"), span), c.times(c.ask("omp_get_num_teams"), span)
		rounds = c.parts(c.excess(trips, first), stride)
	}
	each := llvm.Int64(1)
	if threadChunk != 0 {
		each = c.parts(span, c.times(threadChunk, threads))
	}
	ir.Replace(chunks, c.Convert(c.times(rounds, each), t))

	c = sumsBefore(start)
	piece := c.wide(turn)
	if teamChunk != 0 {
		first = c.add(first, c.times(c.Binary(llvm.UDiv, piece, each), stride))
		piece, span = c.Binary(llvm.URem, piece, each), c.least(span, c.excess(trips, first))
	}
	if threadChunk == 0 {
		threadChunk = c.parts(span, threads)
	}
	offset := c.times(c.add(thread, c.times(piece, threads)), threadChunk)
	ir.Replace(length, c.Convert(c.least(threadChunk, c.excess(span, offset)), t))
	ir.Replace(start, c.Convert(c.add(first, offset), t))
	for _, call := range append(inits, callsIn(region, "__kmpc_for_static_fini")...) {
		call.Delete()
	}
	return true
}

// sums builds unsigned arithmetic in 64 bits.
type sums struct {
	llvm.Builder
	module llvm.Module
}

func sumsBefore(inst llvm.Value) sums { return sums{llvm.Before(inst), inst.Function().Module()} }

func (c sums) wide(v llvm.Value) llvm.Value     { return c.Convert(v, llvm.Int(64)) }
func (c sums) add(x, y llvm.Value) llvm.Value   { return c.Binary(llvm.Add, x, y) }
func (c sums) times(x, y llvm.Value) llvm.Value { return c.Binary(llvm.Mul, x, y) }
func (c sums) least(x, y llvm.Value) llvm.Value {
	return c.Select(c.Compare(llvm.UnsignedLess, x, y), x, y)
}
func (c sums) most(x, y llvm.Value) llvm.Value {
	return c.Select(c.Compare(llvm.UnsignedLess, x, y), y, x)
}

// excess is x-y, or 0 if y is larger.
func (c sums) excess(x, y llvm.Value) llvm.Value { return c.Binary(llvm.Sub, c.most(x, y), y) }

// parts is x/y, rounded up.
func (c sums) parts(x, y llvm.Value) llvm.Value {
	return c.Binary(llvm.UDiv, c.add(x, c.add(y, llvm.Int64(-1))), y)
}

func (c sums) ask(routine string) llvm.Value {
	return c.wide(ir.CallNamed(c.Builder, c.module, routine, llvm.Int(32)))
}

// teamShare gives this team's block of a loop.
func (c sums) teamShare(trips llvm.Value) (first, count llvm.Value) {
	team, teams := c.ask("omp_get_team_num"), c.ask("omp_get_num_teams")
	even, extra := c.Binary(llvm.UDiv, trips, teams), c.Binary(llvm.URem, trips, teams)
	return c.add(c.times(team, even), c.least(team, extra)), c.add(even, c.wide(c.Compare(llvm.UnsignedLess, team, extra)))
}

package openmp

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// OwnCopyTag marks the store that gives a thread its copy of a shared scalar. No iteration may count on what an earlier one left there.
const OwnCopyTag = "offcc.own_copy"

// A countedLoop is a static loop as MLIR writes it: `for (i = 0; i < upper - lower + 1; i++) body(lower + i)`.
type countedLoop struct {
	staticLoop
	lower, upper, count, step llvm.Value
}

// findCountedLoop gives nil for a loop of another form.
func findCountedLoop(init llvm.Value) *countedLoop {
	l := &countedLoop{staticLoop: *loopAt(init), lower: init.Next()}
	if loadedFrom(l.lower) != ir.Strip(init.Operand(InitLower)) {
		return nil
	}
	if l.upper = l.lower.Next(); loadedFrom(l.upper) != ir.Strip(init.Operand(InitUpper)) {
		return nil
	}
	span := l.upper.Next()
	if span.Opcode() != llvm.Sub || span.Operand(0) != l.upper || span.Operand(1) != l.lower {
		return nil
	}
	if l.count = span.Next(); !addsOne(l.count, span) || len(l.count.Users()) != 1 {
		return nil
	}
	test := l.count.Users()[0]
	if test.Opcode() != llvm.ICmp || test.Predicate() != llvm.UnsignedLess {
		return nil
	}
	counter := test.Operand(0)
	if counter.Opcode() != llvm.Phi || len(counter.Operands()) != 2 || !counter.Operand(0).IsInt(0) || !addsOne(counter.Operand(1), counter) {
		return nil
	}
	l.step = counter.Operand(1)
	flow := ir.NewFlow(init.Function())
	l.blocks = setOf(ir.Reach([]llvm.Block{l.step.Block()}, func(b llvm.Block) []llvm.Block {
		if b == counter.Block() {
			return nil
		}
		return flow.Predecessors[b]
	}))
	return l
}

func addsOne(sum, to llvm.Value) bool {
	return sum.Opcode() == llvm.Add && sum.Operand(0) == to && sum.Operand(1).IsInt(1)
}

// isFree says whether the program can't tell which thread of f's region runs an iteration.
func (l *countedLoop) isFree(f *function, asksThread map[*function]bool) bool {
	if combined := len(f.callsTo(ir.LoopVariants(TeamsInit)...)) > 0; combined {
		return !f.loopAsksThread(asksThread) && !l.carriesState(true)
	}
	// A thread may rely on getting the same iterations of two loops.
	return !asksThread[f] && !f.CallsIndirectly && !l.carriesState(false) &&
		!slices.ContainsFunc(f.reach()[1:], func(g *function) bool { return len(g.callsTo(ir.LoopVariants(ThreadsInit)...)) > 0 })
}

// stepByStride is as staticLoop's. A thread's first iteration may then be far beyond the last.
func (l *countedLoop) stepByStride() {
	m, t := l.init.Function().Module(), l.count.Type()
	b := llvm.Before(l.count)
	stride, end := b.Load(t, l.init.Operand(InitStride)), b.Binary(llvm.Add, l.upper, llvm.ConstInt(t, 1))
	ir.Replace(l.count, ir.CallNamed(b, m, "llvm.usub.sat."+t.String(), t, end, l.lower))
	ir.Replace(l.step, ir.CallNamed(llvm.Before(l.step), m, "llvm.uadd.sat."+t.String(), t, l.step.Operand(0), stride))
}

// spreadInRegion strides over the grid where a region has both loops of `distribute parallel do`, as MLIR's do.
func (f *function) spreadInRegion() {
	outer, inner := f.callsTo(ir.LoopVariants(TeamsInit)...), f.callsTo(ir.LoopVariants(ThreadsInit)...)
	if len(outer) != 1 || len(inner) != 1 || outer[0].Next() != inner[0] || Schedule(outer[0]) != TeamsAnyWay || Schedule(inner[0]) != ThreadsCyclic {
		return
	}
	if f.wantTurns(1); f.context&anyPlace == inWholeRegion {
		outer[0].SetOperand(InitSchedule, llvm.Int32(teamsWhole))
		inner[0].SetOperand(InitSchedule, llvm.Int32(threadsAcrossTeams))
	}
}

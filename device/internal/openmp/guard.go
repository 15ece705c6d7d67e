package openmp

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// GuardTeams makes generic kernels SPMD. All of a team's threads go through the functions that
// lead to regions, each with its own replicas of the small private variables. The first thread,
// the leader, alone touches any other memory and makes any other call, and broadcasts what the
// rest need of the results. So each effect happens once, and no race can make the threads part ways.
//
// It follows ShareLocals, which has moved off the stack whatever a region may use. The runtime's
// guards do nothing in other places, so a guarded function may still be called from any.
var GuardTeams = onProgram("guard-teams", func(p *program, _ *pass.Unit) error {
	chosen := map[*function]bool{}
	for _, k := range p.kernels {
		if k.mode != genericKernel {
			continue
		}
		leading := slices.DeleteFunc(k.root.reachInPlace(), func(f *function) bool { return !f.leads })
		if slices.ContainsFunc(leading, func(f *function) bool { return !p.canGuard(f) }) {
			continue
		}
		k.note(modeAttr, string(guardedKernel))
		for _, f := range leading {
			chosen[f] = true
		}
	}
	for _, f := range p.order {
		if chosen[f] {
			debugged := f.Function.HasDebugInfo() && f.Function.Attr(llvm.OnFunction, "optnone") != 0
			(&guard{program: p, fn: f.Function, debugged: debugged}).rewrite()
		}
	}
	return nil
})

// The runtime's guards.
const (
	guardLeads   = "__offcc_leads"
	guardEnter   = "__offcc_enter_section"
	guardRejoin  = "__offcc_rejoin"
	guardBarrier = "__offcc_guard_barrier"
	guardClear   = "__offcc_clear_replica"
	guardPublish = "__offcc_publish"
	guardReceive = "__offcc_receive"
)

// teamsBodyLoop is flang's `distribute`, which only calls its body.
const teamsBodyLoop = "__kmpc_distribute_static_loop"

func (p *program) canGuard(f *function) bool {
	if p.leadsUnseen(f) {
		return false
	}
	for _, block := range f.Function.Blocks() {
		if op := block.Terminator().Opcode(); op != llvm.Br && op != llvm.Switch && op != llvm.Ret && op != llvm.Unreachable {
			return false
		}
	}
	// Each thread reads a region's arguments for itself.
	return !slices.ContainsFunc(f.regions, func(r *region) bool {
		array := ir.Base(r.call.Operand(parallelArgs))
		return !array.IsConstant() && (array.Opcode() != llvm.Alloca || !isReplica(array))
	})
}

// A guard rewrites one function.
type guard struct {
	*program
	fn llvm.Value
	// debugged is for unoptimised code with debug information. There the leader runs
	// all that it can alone, so that a breakpoint in a sequential line stops only the leader.
	debugged bool
	replicas map[llvm.Value]bool
	// alone has the instructions that only the leader runs.
	alone map[llvm.Value]bool
	// stretches hold all of those, in sections.
	stretches []stretch
}

// A section is a set of blocks that only the leader runs. It is entered at the first, and left for one place.
type section []llvm.Block

// A stretch is a series of sections, within which no other thread needs what the leader writes.
type stretch []section

func (g *guard) rewrite() {
	g.fn.AddAttrs(llvm.OnFunction, llvm.NewAttr("convergent"))
	demotePhis(g.fn)
	g.nameCallees()
	g.dropThreadNumbers()
	g.findReplicas()
	g.findStretches()
	g.returnFromDeadEnds()
	for _, block := range g.fn.Blocks() {
		if last := block.Terminator(); g.debugged && !g.alone[last] && last.Opcode() != llvm.Ret {
			last.DropLocation()
		}
	}
	g.demoteResults()
	wanted := g.readByAll()
	var lists [][]llvm.Value
	for _, s := range g.stretches {
		lists = append(lists, slices.DeleteFunc(g.writtenIn(s), func(replica llvm.Value) bool { return !wanted[replica] }))
	}
	g.clear(slices.Concat(lists...))
	room := g.broadcastRoom(lists)
	for i, s := range g.stretches {
		var end llvm.Value
		for _, blocks := range s {
			end = g.enclose(blocks)
		}
		g.broadcast(lists[i], room, end)
	}
	g.fenceCopies()
}

// isMeeting says whether all threads must run an instruction together.
func (g *guard) isMeeting(inst llvm.Value) bool {
	if inst.Opcode() != llvm.Call {
		return inst.Opcode() == llvm.Ret
	}
	callee := inst.Callee()
	switch name := inst.CalleeName(); {
	case name == ParallelEntry, name == kernelStart:
		return true
	case strings.HasPrefix(name, teamsBodyLoop) && isBodyLoop(inst):
		callee = ir.Strip(inst.Operand(loopBody))
	}
	return g.functions[callee] != nil && g.functions[callee].leads
}

// returnFromDeadEnds gives the other threads somewhere to go when the leader ends the program. They then wait for it at the next barrier.
func (g *guard) returnFromDeadEnds() {
	for _, end := range ir.Select(g.fn, llvm.Unreachable) {
		if g.alone[end] {
			continue
		}
		if result := g.fn.ValueType().Result(); result.Kind() == llvm.VoidKind {
			llvm.Before(end).Return()
		} else {
			llvm.Before(end).ReturnValue(llvm.Null(result))
		}
		end.Delete()
		for _, holder := range append(ir.CallsOf(g.fn), g.fn) {
			holder.RemoveAttrs(llvm.OnFunction, "noreturn")
			holder.RemoveAttrs(llvm.OnResult, "noundef", "dereferenceable")
		}
	}
}

// enclose lets the other threads pass a section by, and gives the jump that follows their meeting with the leader.
func (g *guard) enclose(blocks section) llvm.Value {
	first, inside := blocks[0], setOf(blocks)
	test := llvm.SplitBefore(first.First(), "guard")
	join := g.fn.AddBlock("guard.end")
	ir.CallNamed(llvm.Before(first.First()), g.module, guardEnter, llvm.Void())
	var next llvm.Block
	for _, block := range blocks {
		for i, to := range block.Successors() {
			if to == test {
				block.Terminator().SetSuccessor(i, first)
			} else if !inside[to] {
				block.Terminator().SetSuccessor(i, join)
				join.MoveAfter(block)
				next = to
			}
		}
	}
	b := llvm.AtEnd(test)
	leads := ir.CallNamed(b, g.module, guardLeads, llvm.Int(32))
	b.Branch(b.Compare(llvm.Equal, leads, llvm.Int32(0)), join, first)
	b = llvm.AtEnd(join)
	ir.CallNamed(b, g.module, guardRejoin, llvm.Void())
	b.Jump(next)
	return join.Terminator()
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// replicasAtOnce bounds the shared memory that a broadcast takes.
const replicasAtOnce = 16

// replicaAlign suits any scalar, and room for a replica is a multiple of it.
const replicaAlign = 8

func roomFor(replica llvm.Value) uint64 {
	size, _ := ir.AllocaSize(replica)
	return (size + replicaAlign - 1) &^ (replicaAlign - 1)
}

// clear gives replicas a value from the start. The optimiser would drop the publishing of one that has
// none yet, and offcc check would then report the threads that receive it.
func (g *guard) clear(replicas []llvm.Value) {
	b, cleared := llvm.Before(g.fn.Entry().Terminator()), map[llvm.Value]bool{}
	for _, replica := range replicas {
		if size, _ := ir.AllocaSize(replica); !cleared[replica] && size > 0 {
			ir.CallNamed(b, g.module, guardClear, llvm.Void(), b.Convert(replica, ir.Ptr()), llvm.Int64(int64(size)))
			cleared[replica] = true
		}
	}
}

// broadcastRoom adds the shared memory through which a function broadcasts, if it does.
func (g *guard) broadcastRoom(lists [][]llvm.Value) llvm.Value {
	var most uint64
	for _, list := range lists {
		for part := range slices.Chunk(list, replicasAtOnce) {
			var bytes uint64
			for _, replica := range part {
				bytes += roomFor(replica)
			}
			most = max(most, bytes, replicaAlign)
		}
	}
	if most == 0 {
		return 0
	}
	storage := llvm.Array(llvm.Int(8), most)
	room := g.module.AddGlobal("broadcast", storage, target.Shared)
	room.SetInitializer(llvm.Poison(storage))
	room.SetLinkage(llvm.Internal)
	room.SetAlign(replicaAlign)
	return llvm.ConstPointerCast(room, ir.Ptr())
}

// broadcast gives every thread the leader's values. The second barrier frees the room for the next ones.
func (g *guard) broadcast(replicas []llvm.Value, room, before llvm.Value) {
	for part := range slices.Chunk(replicas, replicasAtOnce) {
		for _, step := range []string{guardPublish, guardReceive} {
			b, offset := llvm.Before(before), uint64(0)
			for _, replica := range part {
				size, _ := ir.AllocaSize(replica)
				ir.CallNamed(b, g.module, step, llvm.Void(), b.GEP(llvm.Int(8), room, llvm.Int64(int64(offset))),
					b.Convert(replica, ir.Ptr()), llvm.Int64(int64(size)))
				offset += roomFor(replica)
			}
			ir.CallNamed(b, g.module, guardBarrier, llvm.Void())
		}
	}
}

// fenceCopies keeps the leader's writes apart from the copy that every thread makes of a structure that it passes by value.
func (g *guard) fenceCopies() {
	for _, call := range ir.Select(g.fn, llvm.Call) {
		if callee := g.functions[call.Callee()]; callee != nil && callee.leads && len(byValueParams(callee.Function)) > 0 {
			ir.CallNamed(llvm.Before(call), g.module, guardBarrier, llvm.Void())
		}
	}
	if len(byValueParams(g.fn)) > 0 && !g.fn.CallConv().IsKernel() {
		ir.CallNamed(llvm.Before(g.fn.Entry().Terminator()), g.module, guardBarrier, llvm.Void())
	}
}

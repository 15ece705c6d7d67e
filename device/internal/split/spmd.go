package split

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// An spmdCheck decides whether every thread of a team may run the code around
// a kernel's one parallel region, each on its own copy of the locals. If so the
// kernel needs no main thread and no shared memory.
type spmdCheck struct {
	forks *forkSet
	// finishing holds the blocks in which one thread ends a reduction.
	finishing map[llvm.Block]bool
	lists     map[llvm.Value]bool
	// team has the functions that run outside the region.
	team    []llvm.Value
	regions []*fork
	// local holds the pointers into those functions' slots.
	local map[pointer]bool
}

// spmdBarrier does nothing where its function is reached from another kind of kernel, or from a region.
const spmdBarrier = "__offcc_spmd_barrier"

// A pointer is a value as seen outside or inside the region.
type pointer struct {
	value    llvm.Value
	inRegion bool
}

// runOnAllThreads readies a kernel for SPMD mode, and says whether it could.
func runOnAllThreads(kernel llvm.Value, forks *forkSet, reductions []*reduction) bool {
	c := &spmdCheck{forks: forks, finishing: map[llvm.Block]bool{}, lists: map[llvm.Value]bool{}, local: map[pointer]bool{}}
	for _, r := range reductions {
		if r.variables != nil {
			c.lists[r.call.Operand(reduceList)] = true
			for _, block := range r.finishing {
				c.finishing[block] = true
			}
		}
	}
	if !c.findTeamCode(kernel, false) || len(c.regions) == 0 {
		return false
	}
	// An `if` clause makes two forks of one region.
	if slices.ContainsFunc(c.regions, func(f *fork) bool { return f.outlined != c.regions[0].outlined }) || len(c.regions) > 2 {
		return false
	}
	var instructions []llvm.Value
	for _, fn := range c.team {
		instructions = append(instructions, fn.Instructions()...)
	}
	for _, inst := range instructions {
		if inst.Opcode() == llvm.Alloca && !c.follow(pointer{inst, false}) {
			return false
		}
	}
	if slices.ContainsFunc(instructions, c.hasSideEffect) || slices.ContainsFunc(instructions, c.mixesPointers) {
		return false
	}
	if slices.ContainsFunc(instructions, c.readsMemory) {
		for _, region := range c.regions {
			for _, at := range []llvm.Value{region.call, region.call.Next()} {
				ir.CallNamed(llvm.Before(at), kernel.Module(), spmdBarrier, llvm.Void())
			}
		}
	}
	return true
}

// mixesPointers finds a choice between a local's address and another, which would pass for local.
func (c *spmdCheck) mixesPointers(inst llvm.Value) bool {
	return inst.Opcode() == llvm.Phi && c.local[pointer{inst, false}] &&
		slices.ContainsFunc(inst.Operands(), func(v llvm.Value) bool { return !c.local[pointer{v, false}] })
}

// readsMemory says whether an instruction reads what the region might write.
// Barriers must then keep the two apart, as the fork and the join did.
func (c *spmdCheck) readsMemory(inst llvm.Value) bool {
	var source llvm.Value
	switch name := inst.CalleeName(); {
	case c.finishing[inst.Block()]:
		return false
	case inst.Opcode() == llvm.Load:
		source = inst.Operand(0)
	case strings.HasPrefix(name, "llvm.memcpy"), strings.HasPrefix(name, "llvm.memmove"):
		source = inst.Operand(1)
	default:
		return false
	}
	return !c.local[pointer{source, false}]
}

// findTeamCode gathers the functions that run outside regions, each from one
// call. repeats says that the call may be made more than once.
func (c *spmdCheck) findTeamCode(fn llvm.Value, repeats bool) bool {
	if slices.Contains(c.team, fn) {
		return false
	}
	c.team = append(c.team, fn)
	for _, inst := range fn.Instructions() {
		if inst.Opcode() != llvm.Call || c.finishing[inst.Block()] {
			continue
		}
		callee, f := inst.Callee(), c.forks.byCall[inst]
		switch {
		case f != nil && f.kind != teamsFork:
			// Nothing orders one run of the region before the next.
			if repeats || ir.InLoop(inst.Block()) && combinedLoop(f) == 0 {
				return false
			}
			c.regions = append(c.regions, f)
		case f != nil:
			if !c.findTeamCode(f.outlined, repeats) {
				return false
			}
			// The first parameter will point to a local, the thread's number.
			c.follow(pointer{f.outlined.Params()[0], false})
		case callee.Kind() == llvm.FunctionKind && !callee.IsDeclaration():
			if !c.findTeamCode(callee, repeats || ir.InLoop(inst.Block())) {
				return false
			}
		}
	}
	return true
}

// follow says whether all that is done through a pointer to a local works
// with one copy for each thread.
func (c *spmdCheck) follow(p pointer) bool {
	if c.local[p] {
		return true
	}
	c.local[p] = true
	for _, user := range p.value.Users() {
		if !c.finishing[user.Block()] && !c.allows(p, user) {
			return false
		}
	}
	return true
}

func (c *spmdCheck) allows(p pointer, user llvm.Value) bool {
	switch user.Opcode() {
	case llvm.Load, llvm.ICmp:
		return true
	case llvm.GEP, llvm.BitCast, llvm.Phi:
		return c.follow(pointer{user, p.inRegion})
	case llvm.PtrToInt:
		// The offset of an array section.
		return !slices.ContainsFunc(user.Users(), func(next llvm.Value) bool { return next.Opcode() != llvm.Sub })
	case llvm.Store:
		if user.Operand(0) != p.value {
			return !p.inRegion
		}
		return c.lists[ir.Base(user.Operand(1))] || c.followSpill(user, p.inRegion)
	case llvm.Call:
		return c.allowsCall(p, user)
	}
	return false
}

// followSpill follows a pointer through a slot that only ever holds it, as
// unoptimised code keeps its parameters.
func (c *spmdCheck) followSpill(store llvm.Value, inRegion bool) bool {
	slot := store.Operand(1)
	return slot.Opcode() == llvm.Alloca && !slices.ContainsFunc(slot.Users(), func(user llvm.Value) bool {
		if user.Opcode() == llvm.Load {
			return !c.follow(pointer{user, inRegion})
		}
		return user != store && !strings.HasPrefix(user.CalleeName(), "llvm.lifetime.")
	})
}

func (c *spmdCheck) allowsCall(p pointer, call llvm.Value) bool {
	callee, args, inRegion := call.Callee(), call.Args(), p.inRegion
	if f := c.forks.byCall[call]; f != nil {
		callee, inRegion = f.outlined, inRegion || f.kind != teamsFork
		args = append(make([]llvm.Value, threadParams), f.args()...)
	}
	if callee.Kind() != llvm.FunctionKind {
		return false
	}
	if callee.IsDeclaration() {
		isSource := strings.HasPrefix(callee.Name(), "llvm.mem") && args[0] != p.value
		return isSource || !inRegion && (ir.IsIntrinsic(callee.Name()) || ir.IsRuntimeCall(call))
	}
	params := callee.Params()
	for i, arg := range args {
		if arg == p.value && (i >= len(params) || !c.follow(pointer{params[i], inRegion})) {
			return false
		}
	}
	return true
}

// hasSideEffect says whether running an instruction on every thread could show.
func (c *spmdCheck) hasSideEffect(inst llvm.Value) bool {
	if c.finishing[inst.Block()] {
		return false
	}
	switch inst.Opcode() {
	case llvm.Store:
		return !c.local[pointer{inst.Operand(1), false}]
	case llvm.AtomicRMW, llvm.CmpXchg, llvm.CallBr:
		return true
	case llvm.Call:
		return c.callHasSideEffect(inst)
	}
	return false
}

func (c *spmdCheck) callHasSideEffect(call llvm.Value) bool {
	name := call.CalleeName()
	switch {
	case name == "":
		return true
	case c.forks.byCall[call] != nil, !call.Callee().IsDeclaration():
		return false
	case strings.HasPrefix(name, "llvm.mem"):
		return !c.local[pointer{call.Operand(0), false}]
	case isLoopStart(call):
		return !isDistribute(call)
	case strings.HasPrefix(name, "__kmpc_reduce"):
		return !c.lists[call.Operand(reduceList)]
	}
	return !ir.IsIntrinsic(name) && !strings.HasPrefix(name, "__kmpc_push_") && !slices.Contains([]string{
		"__kmpc_global_thread_num", "__kmpc_for_static_fini", "__kmpc_serialized_parallel", "__kmpc_end_serialized_parallel",
		"omp_get_team_num", "omp_get_num_teams", spmdBarrier,
	}, name)
}

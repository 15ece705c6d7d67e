package split

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// ChooseSPMD marks the kernels that need no main thread. Any other is generic, which is right for all.
var ChooseSPMD = derivingForGPU("choose-spmd", func(u *pass.Unit) error {
	forks := findForks(u.Module)
	reductions := findReductions(u.Module, forks)
	for _, kernel := range regionKernels(u.Module) {
		if runOnAllThreads(kernel, forks, reductions) {
			kernel.AddAttrs(llvm.OnFunction, llvm.StringAttr(spmdAttr, ""))
		}
	}
	return nil
})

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
	// local holds the pointers into those functions' allocas.
	local map[pointer]bool
}

// A pointer is a value as seen outside or inside the region.
type pointer struct {
	value    llvm.Value
	inRegion bool
}

// runOnAllThreads readies a kernel for SPMD mode, and says whether it could.
func runOnAllThreads(kernel llvm.Value, forks *forkSet, reductions []*reduction) bool {
	c := &spmdCheck{forks: forks, finishing: map[llvm.Block]bool{}, lists: map[llvm.Value]bool{}, local: map[pointer]bool{}}
	for _, r := range reductions {
		c.lists[r.call.Operand(reduceList)] = true
		for _, block := range r.finishing {
			c.finishing[block] = true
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
				ir.CallNamed(llvm.Before(at), kernel.Module(), openmp.SPMDBarrier, llvm.Void())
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
			// Nothing would order one run of the region before the next, which only the chunks of one loop allow.
			if loop := combinedLoop(f); repeats || ir.InLoop(inst.Block()) && (loop == 0 || ir.InLoop(loop.Block())) {
				return false
			}
			c.regions = append(c.regions, f)
		case f != nil:
			// The first parameter will point to a local, the thread's number.
			if !c.findTeamCode(f.outlined, repeats || ir.InLoop(inst.Block())) || !c.follow(pointer{f.outlined.Params()[0], false}) {
				return false
			}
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
		return onlyIndexes(user)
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

// onlyIndexes says whether an integer only helps to compute indices, as in the offset of an array section.
func onlyIndexes(integer llvm.Value) bool {
	return !slices.ContainsFunc(integer.Users(), func(user llvm.Value) bool {
		return user.Opcode() != llvm.GEP && (!user.IsBinary() || !onlyIndexes(user))
	})
}

// followSpill follows a pointer through an alloca that only ever holds it, as
// unoptimised code keeps its parameters.
func (c *spmdCheck) followSpill(store llvm.Value, inRegion bool) bool {
	alloca := store.Operand(1)
	return alloca.Opcode() == llvm.Alloca && !slices.ContainsFunc(alloca.Users(), func(user llvm.Value) bool {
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
		return isSource || !inRegion && !ir.IsPointer(call) && (ir.IsIntrinsic(callee.Name()) || ir.IsRuntimeCall(call))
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
	case llvm.Load:
		// Threads could see different values, and then disagree.
		return inst.IsAtomicOrVolatile() && !c.local[pointer{inst.Operand(0), false}]
	case llvm.AtomicRMW, llvm.CmpXchg, llvm.CallBr, llvm.VAArg:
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
	case ir.IsIntrinsic(name):
		return !ir.IsPure(call.Callee()) && !ir.IsMarker(name) && !ir.HasPrefix(name, "llvm.stacksave", "llvm.stackrestore", "llvm.trap")
	case isLoopStart(call):
		return !isDistribute(call)
	case strings.HasPrefix(name, "__kmpc_reduce"):
		return !c.lists[call.Operand(reduceList)]
	}
	return !strings.HasPrefix(name, "__kmpc_push_") && !slices.Contains([]string{
		"__kmpc_global_thread_num", "__kmpc_for_static_fini", serialStart, serialEnd,
		"omp_get_team_num", "omp_get_num_teams", openmp.SPMDBarrier,
	}, name)
}

package split

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// copyScalars gives each thread its own copy of the firstprivate scalars of target regions, as clang
// does, unless a program without races could tell. A temporary that lacks a private clause then works.
func copyScalars(m llvm.Module, scalars []llvm.Value) {
	if len(scalars) == 0 {
		return
	}
	forks, graph := findForks(m), ir.NewGraph(m, "")
	for _, local := range scalars {
		param := lastRegionOf(local, forks)
		if param == 0 {
			continue
		}
		region, uses := param.Owner(), ir.AddressUses(param)
		if !slices.ContainsFunc(uses, func(use ir.Use) bool { return use.User.Opcode() != llvm.Load }) {
			continue
		}
		if isLoopTemporary(param, uses) || isUnordered(graph.Node(region), uses) {
			own := ir.NewAlloca(region, llvm.Int(64), wordBytes)
			param.ReplaceWith(own)
			b := llvm.Before(ir.AfterAllocas(region))
			b.Store(b.Load(llvm.Int(64), param), own).Tag(openmp.OwnCopyTag)
		}
	}
}

// ownCounters gives each team its own variable for a sequential loop, which is private there (OpenMP 5.2, 5.1.1)
// though flang shares it. A loop with an exit has no mark in IR. So the same goes for each of the
// target region's own scalars that a team writes before it reads, since teams that shared one would race.
func ownCounters(m llvm.Module, scalars []llvm.Value) {
	var visit func(fn llvm.Value, args []llvm.Value)
	visit = func(fn llvm.Value, args []llvm.Value) {
		for i, arg := range args {
			if slices.Contains(scalars, arg) {
				scalars = append(scalars, fn.Params()[i])
			}
		}
		// runInEachTeam leaves the construct's own code in a function that the teams call.
		for _, call := range ir.Select(fn, llvm.Call) {
			if callee := call.Callee(); callee.Kind() == llvm.FunctionKind && ir.IsMLIROutlined(callee) && hasBlock(callee, "teams.body") {
				visit(callee, call.Args())
			}
		}
		for _, param := range fn.Params()[threadParams:] {
			stores := slices.DeleteFunc(param.Users(), func(user llvm.Value) bool { return user.Opcode() != llvm.Store || user.Operand(1) != param })
			if slices.ContainsFunc(stores, startsIteration) || len(stores) > 0 && slices.Contains(scalars, param) && isWrittenFirst(param, stores) {
				param.ReplaceWith(ir.NewAlloca(fn, stores[0].Operand(0).Type(), 0))
			}
		}
	}
	for _, f := range findForks(m).all {
		if f.kind == teamsFork && ir.IsMLIROutlined(f.outlined) {
			visit(f.outlined, append(make([]llvm.Value, threadParams), f.args()...))
		}
	}
}

// startsIteration finds flang's store of a loop's counter, whose next value it works out from the variable's.
func startsIteration(store llvm.Value) bool {
	counter := store.Operand(0)
	return counter.Opcode() == llvm.Phi && slices.ContainsFunc(counter.Operands(), func(next llvm.Value) bool {
		return next.Opcode() == llvm.Add && next.Operand(0).Opcode() == llvm.Load && next.Operand(0).Operand(0) == store.Operand(1)
	})
}

// isWrittenFirst says whether a function has always written an integer variable before any other use of it.
func isWrittenFirst(param llvm.Value, stores []llvm.Value) bool {
	unwritten := ir.Reach([]llvm.Value{param.Owner().Entry().First()}, func(inst llvm.Value) []llvm.Value {
		if slices.Contains(stores, inst) {
			return nil
		}
		return ir.Following(inst)
	})
	return !slices.ContainsFunc(param.Users(), func(user llvm.Value) bool {
		if slices.Contains(stores, user) {
			return user.IsAtomicOrVolatile() || user.Operand(0).Type().Kind() != llvm.IntKind
		}
		return slices.Contains(unwritten, user)
	})
}

// lastRegionOf follows a variable to the one parallel region that uses it, and gives that region's
// parameter. It gives 0 if other code could see what the region writes there.
func lastRegionOf(address llvm.Value, forks *forkSet) llvm.Value {
	var handover llvm.Value
	for _, user := range address.Users() {
		switch op := user.Opcode(); {
		case op == llvm.Call && handover == 0:
			handover = user
		case op != llvm.Load && (op != llvm.Store || address.Opcode() != llvm.Alloca || user.Operand(0) == address):
			return 0
		}
	}
	if handover == 0 || len(forks.in(handover.Function())) > 1 {
		return 0
	}
	if later := after(handover); slices.ContainsFunc(address.Users(), func(user llvm.Value) bool { return later[user] }) {
		return 0
	}
	switch f := forks.byCall[handover]; {
	case f == nil && ir.IsMLIROutlined(handover.Callee()):
		return lastRegionOf(handover.Callee().Params()[slices.Index(handover.Args(), address)], forks)
	case f == nil:
		return 0
	case f.kind == teamsFork:
		return lastRegionOf(f.outlined.Params()[threadParams+slices.Index(f.args(), address)], forks)
	default:
		return f.outlined.Params()[threadParams+slices.Index(f.args(), address)]
	}
}

// isLoopTemporary says whether only the iterations of a region's one loop use a variable, and write it before they read it.
func isLoopTemporary(param llvm.Value, uses []ir.Use) bool {
	region := param.Owner()
	starts := callsIn(region, openmp.ThreadsInit, compositeInit, dispatchInit)
	if len(starts) == 0 || !distributes(region) && len(starts) > 1 {
		return false
	}
	begun, ended := after(starts[0]), after(callsIn(region, "__kmpc_for_static_fini", "__kmpc_barrier")...)
	var whole llvm.Type
	stores := map[llvm.Value]bool{}
	for _, use := range uses {
		value := use.User
		if stores[use.User] = use.User.Opcode() == llvm.Store; stores[use.User] {
			value = use.User.Operand(0)
		} else if use.User.Opcode() != llvm.Load {
			return false
		}
		if use.Operand != param || use.StoresAddress() || use.User.IsAtomicOrVolatile() || whole != 0 && value.Type() != whole || !begun[use.User] || ended[use.User] {
			return false
		}
		whole = value.Type()
	}
	unwritten := ir.Reach(starts[:1], func(inst llvm.Value) []llvm.Value {
		if stores[inst] {
			return nil
		}
		return ir.Following(inst)
	})
	return !slices.ContainsFunc(unwritten, func(inst llvm.Value) bool { return inst.Opcode() == llvm.Load && inst.Operand(0) == param })
}

// isUnordered says whether nothing in a region can put one thread's use of a variable before another's.
func isUnordered(region *ir.Node, uses []ir.Use) bool {
	var own []llvm.Value
	for _, n := range region.Reach() {
		orders := slices.DeleteFunc(n.Function.Instructions(), func(inst llvm.Value) bool { return !mayOrder(inst) })
		if n == region {
			own = orders
		} else if len(orders) > 0 {
			return false
		}
	}
	later := after(own...)
	return !slices.ContainsFunc(uses, func(use ir.Use) bool {
		op := use.User.Opcode()
		return later[use.User] || mayOrder(use.User) || use.StoresAddress() || op != llvm.Load && op != llvm.Store && op != llvm.Call
	})
}

func mayOrder(inst llvm.Value) bool {
	switch inst.Opcode() {
	case llvm.Load, llvm.Store:
		return inst.IsAtomicOrVolatile()
	case llvm.AtomicRMW, llvm.CmpXchg, llvm.Fence:
		return true
	case llvm.Call:
		name := inst.CalleeName()
		return name == "" || inst.Callee().IsDeclaration() && name != "malloc" && name != "free" &&
			!ir.HasPrefix(name, "llvm.", "_FortranA", "omp_get_", initialDeviceQuery, "__kmpc_global_thread_num", "__kmpc_for_static_", compositeInit, dispatchInit, "__kmpc_dispatch_next")
	}
	return false
}

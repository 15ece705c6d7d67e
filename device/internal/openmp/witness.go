package openmp

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A witness finds in host IR whether a program without races can tell a shared variable from a copy in each thread.
// That takes an atomic access, or a write and then a read by a thread that has synchronised since it last wrote.
type witness struct {
	*program
	// orders leaves out relaxed atomics, which all counts too.
	orders, all scopes
}

func newWitness(u *pass.Unit) (*witness, error) {
	// This tells the C library's functions from those of other sources.
	if err := ir.RunPasses(u.Module, "inferattrs"); err != nil {
		return nil, err
	}
	graph := ir.NewGraph(u.Module, "")
	var kernels []*ir.Node
	for _, kernel := range regionsOf(u.Module) {
		kernels = append(kernels, graph.Node(kernel))
	}
	for _, node := range ir.Reach(kernels, func(n *ir.Node) []*ir.Node { return n.Callees }) {
		// The variables in question have given their addresses to forks, and so stay.
		if err := node.Function.RunPasses("lower-invoke,mem2reg"); err != nil {
			return nil, err
		}
	}
	p, err := analyse(u)
	if err != nil {
		return nil, err
	}
	w := &witness{program: p}
	w.orders, w.all = p.findScopesBy(w.ownOrder), p.findScopes()
	return w, nil
}

// ownOrder gives the threads whose plain accesses an instruction orders, leaving out the program's own callees.
func (w *witness) ownOrder(inst llvm.Value) scope {
	callee, name := llvm.Value(0), inst.CalleeName()
	if name != "" {
		callee = inst.Callee()
	}
	switch {
	case inst.Ordering() == llvm.Monotonic:
		return noScope
	case callee != 0 && callee.IsDeclaration() && !ir.IsIntrinsic(name) && !ir.IsRuntimeCall(inst) &&
		callee.Attr(llvm.OnFunction, "nofree") == 0 && w.usageOf(name) == unlisted && !ir.IsPure(callee):
		return deviceScope
	}
	return min(w.scopeOf(inst), deviceScope)
}

func (w *witness) order(inst llvm.Value) scope {
	widest := w.ownOrder(inst)
	if inst.Opcode() != llvm.Call {
		return widest
	}
	if inst.CalleeName() == "" {
		return max(widest, w.orders[w.functions[inst.Function()]])
	}
	for _, operand := range inst.Operands() {
		widest = max(widest, w.orders[w.functions[operand]])
	}
	return widest
}

// inRegions follows a kernel's variable into the regions that are given its address.
func (w *witness) inRegions(address llvm.Value) (found trail) {
	for _, c := range handoversOf(address) {
		t := w.from(c.fn.Params()[c.param])
		found.lost, found.atomic, found.written = found.lost || t.lost, found.atomic || t.atomic, found.written || t.written
	}
	return found
}

func (w *witness) from(param llvm.Value) trail {
	t := &tracer{program: w.program, frames: map[carrier]*frame{}}
	t.enter(carrier{value: param, origin: origin{byRegion: true}})
	return t.trail
}

func handoversOf(address llvm.Value) (found []handover) {
	for _, use := range ir.AddressUses(address) {
		if c, ok := handoverAt(use.User, slices.Index(use.User.Operands(), use.Operand)); ok {
			found = append(found, c)
		}
	}
	return found
}

func (w *witness) isAtomic(address llvm.Value) bool {
	return w.inRegions(address).atomic || accessedAtomically(address)
}

func accessedAtomically(address llvm.Value) bool {
	return slices.ContainsFunc(ir.AddressUses(address), func(use ir.Use) bool { return use.User.Ordering() != llvm.NotAtomic }) ||
		slices.ContainsFunc(handoversOf(address), func(c handover) bool { return accessedAtomically(c.fn.Params()[c.param]) })
}

// isShared says whether threads that synchronise as widely as least may talk through a kernel's variable.
func (w *witness) isShared(address llvm.Value, least scope) bool {
	trail := w.inRegions(address)
	if !trail.lost && !trail.written {
		return false
	}
	return w.isAtomic(address) || slices.ContainsFunc(handoversOf(address), func(c handover) bool {
		return w.readsAfterOrder(c.fn.Params()[c.param], least)
	})
}

func (w *witness) readsAfterOrder(param llvm.Value, least scope) bool {
	fn := param.Owner()
	reads, writes := map[llvm.Value]bool{}, map[llvm.Value]bool{}
	for _, use := range ir.AddressUses(param) {
		user := use.User
		switch c, captured := handoverAt(user, slices.Index(user.Operands(), use.Operand)); {
		case captured:
			if reads[user] = true; w.readsAfterOrder(c.fn.Params()[c.param], least) {
				return true
			}
		case user.Opcode() == llvm.Load:
			reads[user] = true
		case user.Opcode() == llvm.Store && !use.StoresAddress():
			writes[user] = use.Operand == param
		default:
			// The address is out of sight, and so may be read anywhere, and atomically too.
			return w.orders[w.functions[fn]] >= least || w.all[w.functions[fn]] >= deviceScope && w.from(param).lost
		}
	}
	var after []llvm.Value
	for _, inst := range fn.Instructions() {
		if w.order(inst) >= least {
			after = append(after, ir.Following(inst)...)
		}
	}
	return slices.ContainsFunc(ir.Reach(after, func(inst llvm.Value) []llvm.Value {
		if writes[inst] {
			return nil
		}
		return ir.Following(inst)
	}), func(inst llvm.Value) bool { return reads[inst] })
}

// isReducedInto says whether a worksharing construct in a kernel's parallel region reduces into a variable, which must then be shared.
func isReducedInto(address llvm.Value) bool {
	const atomically = 2
	return slices.ContainsFunc(handoversOf(address), func(c handover) bool {
		param := c.fn.Params()[c.param]
		if c.depth() == 0 {
			return isReducedInto(param)
		}
		param = inDebugBody(param)
		return slices.ContainsFunc(ir.Select(param.Owner(), llvm.Switch), func(choice llvm.Value) bool {
			ways, i := choice.Block().Successors(), slices.IndexFunc(choice.CaseValues(), func(v llvm.Value) bool { return v.IsInt(atomically) })
			if !ir.HasPrefix(choice.Operand(0).CalleeName(), "__kmpc_reduce") || i < 0 {
				return false
			}
			updates := ir.Between(ways[i+1:i+2], ways[0])
			return slices.ContainsFunc(ir.AddressUses(param), func(use ir.Use) bool { return slices.Contains(updates, use.User.Block()) })
		})
	})
}

// wouldRace says whether threads that shared a kernel's variable would race, since each writes it before it can synchronise.
func (w *witness) wouldRace(address llvm.Value, least scope) bool {
	handovers := handoversOf(address)
	return len(handovers) > 0 && !slices.ContainsFunc(handovers, func(c handover) bool { return !w.writesFirst(c.fn.Params()[c.param], least) })
}

func (w *witness) writesFirst(param llvm.Value, least scope) bool {
	writes, forks, atomics := map[llvm.Value]bool{}, map[llvm.Value]llvm.Value{}, map[llvm.Value]bool{}
	for _, use := range ir.AddressUses(param) {
		switch c, captured := handoverAt(use.User, slices.Index(use.User.Operands(), use.Operand)); {
		case captured:
			forks[use.User] = c.fn.Params()[c.param]
		case use.User.Ordering() != llvm.NotAtomic:
			atomics[use.User] = true
		case use.User.Opcode() == llvm.Store && !use.StoresAddress():
			writes[use.User] = use.Operand == param
		case use.User.Opcode() != llvm.Load && w.all[w.functions[param.Owner()]] >= deviceScope:
			// The address is out of sight, and so may be used atomically.
			atomics[use.User] = true
		}
	}
	return !slices.ContainsFunc(ir.Reach([]llvm.Value{param.Owner().Entry().First()}, func(inst llvm.Value) []llvm.Value {
		if writes[inst] {
			return nil
		}
		return ir.Following(inst)
	}), func(inst llvm.Value) bool {
		if inner := forks[inst]; inner != 0 {
			return !w.writesFirst(inner, least)
		}
		return atomics[inst] || w.order(inst) >= least
	})
}

// mayBeRead is false for a variable that constructs only assign, so that none can tell whether it is shared.
func mayBeRead(address llvm.Value) bool {
	return slices.ContainsFunc(ir.AddressUses(address), func(use ir.Use) bool {
		if c, ok := handoverAt(use.User, slices.Index(use.User.Operands(), use.Operand)); ok {
			return mayBeRead(c.fn.Params()[c.param])
		}
		return use.User.Opcode() != llvm.Store || use.StoresAddress()
	})
}

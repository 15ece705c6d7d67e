package openmp

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// The host's calls that start regions take the outlined function, and then all but its first two arguments.
const (
	forkTeams, forkThreads = "__kmpc_fork_teams", "__kmpc_fork_call"
	forkOutlined           = 2
)

// A handover is a parameter by which an outlined function gets a variable, with the operand that gives it.
type handover struct {
	user    llvm.Value
	operand int
	fn      llvm.Value
	param   int
}

// depth is 1 for a construct's function, and 0 for the one that holds another's code under -g.
func (c handover) depth() int {
	if DebugBody(c.user.Function()) == c.fn {
		return 0
	}
	return 1
}

func isOutlined(fn llvm.Value) bool {
	return fn.Kind() == llvm.FunctionKind && !fn.IsDeclaration() && strings.HasPrefix(fn.Name(), ir.RegionPrefix)
}

// handoverAt finds the handover that an operand gives, in the host's IR or in a GPU's.
func handoverAt(user llvm.Value, operand int) (c handover, ok bool) {
	c = handover{user: user, operand: operand}
	switch name := user.CalleeName(); {
	case name == forkTeams, name == forkThreads:
		c.fn, c.param = ir.Strip(user.Operand(forkOutlined)), operand-forkOutlined-1+regionParams
	case name != "":
		c.fn, c.param = user.Callee(), operand
	case user.Opcode() == llvm.Store && operand == 0:
		array, offset, exact := ir.Locate(user.Function().Module(), user.Operand(1))
		if !exact || array.Opcode() != llvm.Alloca {
			return c, false
		}
		for _, use := range ir.AddressUses(array) {
			if use.User.CalleeName() == ParallelEntry && len(use.User.Args()) > parallelArgs && use.User.Operand(parallelArgs) == use.Operand {
				c.fn, c.param = ir.Strip(use.User.Operand(parallelOutlined)), int(offset/pointerBytes)+regionParams
			}
		}
	}
	return c, c.fn != 0 && isOutlined(c.fn) && c.param < len(c.fn.Params())
}

// firstStore finds where clang saves a parameter.
func firstStore(param llvm.Value) llvm.Value {
	users := param.Users()
	switch {
	case len(users) != 1:
		return 0
	case users[0].IsCast():
		return firstStore(users[0])
	case users[0].Opcode() == llvm.Store && users[0].Operand(0) == param && ir.Strip(users[0].Operand(1)).Opcode() == llvm.Alloca:
		return users[0]
	}
	return 0
}

// A scalarHome is where an outlined function keeps a scalar that it was given by value.
type scalarHome struct {
	// address is an alloca, or the block to which clang has globalised that.
	address llvm.Value
	// filling has the instructions that put the parameter there, the last first.
	filling []llvm.Value
}

func homeOfParam(param llvm.Value) (h scalarHome, ok bool) {
	store := firstStore(param)
	if store == 0 {
		return h, false
	}
	h = scalarHome{ir.Strip(store.Operand(1)), []llvm.Value{store}}
	for v := store.Operand(0); v != param; v = v.Operand(0) {
		h.filling = append(h.filling, v)
	}
	if loads := h.uses(); len(loads) == 1 && loads[0].User.Opcode() == llvm.Load {
		if copies := loads[0].User.Users(); len(copies) == 1 && copies[0].Opcode() == llvm.Store && copies[0].Operand(1).CalleeName() == allocShared {
			h = scalarHome{copies[0].Operand(1), slices.Concat(copies, []llvm.Value{loads[0].User}, h.filling)}
		}
	}
	return h, true
}

func (h scalarHome) uses() []ir.Use {
	return slices.DeleteFunc(ir.AddressUses(h.address), func(use ir.Use) bool { return slices.Contains(h.filling, use.User) })
}

// copies lists the handovers that get the scalar's value.
func (h scalarHome) copies() []handover {
	var loads []llvm.Value
	for _, use := range h.uses() {
		if use.User.Opcode() == llvm.Load {
			loads = append(loads, use.User)
		}
	}
	var found []handover
	ir.Reach(loads, func(value llvm.Value) (next []llvm.Value) {
		for _, user := range value.Users() {
			c, captured := handoverAt(user, slices.Index(user.Operands(), value))
			switch {
			case captured:
				found = append(found, c)
			case user.IsCast(), user.Opcode() == llvm.ICmp && user.Operand(1).IsInt(0) && value.Type() == llvm.Int(8):
				next = append(next, user)
			case user.Opcode() == llvm.Store && user.Operand(0) == value:
				next = append(next, widened(ir.Strip(user.Operand(1)))...)
			}
		}
		return next
	})
	return found
}

// widened gives the load from a temporary through which clang makes a scalar as wide as a pointer.
func widened(temporary llvm.Value) []llvm.Value {
	if temporary.Opcode() != llvm.Alloca || temporary.AllocatedType() != llvm.Int(8*pointerBytes) {
		return nil
	}
	uses := ir.AddressUses(temporary)
	i := slices.IndexFunc(uses, func(use ir.Use) bool { return use.User.Opcode() == llvm.Load })
	if len(uses) != 2 || i < 0 || uses[1-i].User.Opcode() != llvm.Store || uses[1-i].StoresAddress() {
		return nil
	}
	return []llvm.Value{uses[i].User}
}

// mayChange says whether anything but loads uses a parameter's scalar, or a copy of it within some levels of constructs.
func mayChange(param llvm.Value, levels int) bool {
	h, ok := homeOfParam(param)
	return ok && (slices.ContainsFunc(h.uses(), func(use ir.Use) bool { return use.User.Opcode() != llvm.Load }) ||
		slices.ContainsFunc(h.copies(), func(c handover) bool {
			return c.depth() <= levels && mayChange(c.fn.Params()[c.param], levels-c.depth())
		}))
}

// passByReference has some levels of constructs use a kernel's own copy of its scalar parameter.
func passByReference(kernel llvm.Value, param, levels int) {
	h, ok := homeOfParam(kernel.Params()[param])
	if !ok {
		return
	}
	if copies := h.copies(); len(copies) == 1 && copies[0].depth() == 0 {
		passByReference(copies[0].fn, copies[0].param, levels)
		return
	}
	h.lend(levels)
}

// lend gives the scalar's address to the outlined function that gets its value. An `if` clause has two calls of that.
func (h scalarHome) lend(levels int) {
	copies := slices.DeleteFunc(h.copies(), func(c handover) bool { return c.depth() > levels })
	if len(copies) == 0 {
		return
	}
	old, place, depth := copies[0].fn, copies[0].param, copies[0].depth()
	inner, ok := homeOfParam(old.Params()[place])
	if !ok {
		return
	}
	params := old.ValueType().Params()
	params[place] = ir.Ptr()
	fn := ir.MoveBody(old, old.ValueType().WithParams(params...), 0)
	fn.RemoveAttrs(llvm.OnParam(place), "signext", "zeroext", "nofpclass", "noalias", "align")
	for i, param := range old.Params() {
		if i != place {
			param.ReplaceWith(fn.Params()[i])
		}
	}
	var values []llvm.Value
	for _, c := range copies {
		if c.fn == old {
			values = append(values, c.user.Operand(c.operand))
			c.user.SetOperand(c.operand, llvm.Before(c.user).Convert(h.address, ir.Ptr()))
		}
	}
	for _, call := range ir.CallsOf(old) {
		ir.Redirect(call, fn, call.Args())
	}
	for _, value := range slices.Compact(values) {
		dropCopy(value)
	}

	for _, inst := range inner.filling {
		inst.Delete()
	}
	inner.filling = nil
	inner.lend(levels - depth)
	replaceHome(inner.address, fn.Params()[place])
	old.ReplaceWith(fn)
	old.Delete()
}

// replaceHome puts an address in the place of a local, globalised or not.
func replaceHome(local, address llvm.Value) {
	for _, user := range local.Users() {
		if user.CalleeName() == "__kmpc_free_shared" {
			user.Delete()
		}
	}
	replaceAlloca(local, address)
}

// dropCopy removes the reading of a scalar that is no longer passed on, which would race with other teams' writes.
func dropCopy(value llvm.Value) {
	for value.Kind() == llvm.InstructionKind && !value.IsUsed() {
		source, isLoad := value.Operand(0), value.Opcode() == llvm.Load
		viaTemporary := isLoad && slices.Contains(widened(ir.Strip(source)), value)
		value.Delete()
		switch {
		case viaTemporary:
			store := ir.AddressUses(ir.Strip(source))[0].User
			if store.Operand(0).Kind() != llvm.InstructionKind {
				return
			}
			value = store.Operand(0)
			store.Delete()
		case isLoad:
			return
		default:
			value = source
		}
	}
}

// teamsOf finds the call that runs a kernel's teams, and their function. The body of `target parallel` is not called so.
func teamsOf(kernel llvm.Value) (call, fn llvm.Value) {
	body := DebugBody(kernel)
	calls := ir.Select(body, llvm.Call)
	for _, call := range calls {
		switch name := call.CalleeName(); {
		case name == forkTeams:
			return call, ir.Strip(call.Operand(forkOutlined))
		case name == "__kmpc_serialized_parallel":
			return 0, 0
		case isOutlined(call.Callee()):
			return call, call.Callee()
		}
	}
	return 0, 0
}

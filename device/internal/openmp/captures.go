package openmp

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// CopyCaptures passes by value the scalars that regions share but only read. Those then
// stay in registers, where they would otherwise go to shared memory and need guards.
var CopyCaptures = onProgram("copy-captures", func(p *program, _ *pass.Unit) error {
	for _, f := range p.order {
		if len(f.regions) == 0 || f.context&inMainThread == 0 {
			continue
		}
		for _, alloca := range f.Allocas {
			if size, fixed := ir.AllocaSize(alloca); fixed && size <= slotBytes && size > 0 && size&(size-1) == 0 {
				p.copyCaptures(alloca, size)
			}
		}
	}
	return nil
})

// slotBytes is the size of each of a region's arguments.
const slotBytes = 8

// regionParams counts the runtime's own parameters, which come before those.
const regionParams = 2

// A capture is a store that fills one of a region's arguments.
type capture struct{ store, call, param llvm.Value }

// captureBy recognises such a store, into an array that has no other use.
func captureBy(store llvm.Value) (c capture, ok bool) {
	if store.Opcode() != llvm.Store {
		return c, false
	}
	m := store.Function().Module()
	array, offset, exact := ir.Locate(m, store.Operand(1))
	if !exact || array.Opcode() != llvm.Alloca || offset < 0 || offset%slotBytes != 0 {
		return c, false
	}
	for _, use := range ir.AddressUses(array) {
		object, at, exact := ir.Locate(m, use.Operand)
		switch user := use.User; {
		case user == store, isLifetime(user):
		case user.CalleeName() == ParallelEntry && c.call == 0 && ir.Strip(user.Operand(parallelArgs)) == array:
			c.call = user
		case user.Opcode() != llvm.Store || use.StoresAddress() || object != array || !exact || at == offset:
			return c, false
		}
	}
	if c.call == 0 {
		return c, false
	}
	params := ir.Strip(c.call.Operand(parallelOutlined)).Params()[regionParams:]
	if offset/slotBytes >= int64(len(params)) {
		return c, false
	}
	c.store, c.param = store, params[offset/slotBytes]
	return c, true
}

func (p *program) copyCaptures(alloca llvm.Value, size uint64) {
	var captures []capture
	for _, use := range ir.AddressUses(alloca) {
		if op := use.User.Opcode(); op == llvm.Load || op == llvm.Store && !use.StoresAddress() || isLifetime(use.User) {
			continue
		}
		c, ok := captureBy(use.User)
		if !ok || ir.Strip(use.Operand) != alloca || !ir.IsPointer(c.param) || !isOnlyRead(c.param) {
			return
		}
		captures = append(captures, c)
	}
	// Every call of a region must pass the value. The split makes two of one with an `if` clause.
	calls := map[llvm.Value]int{}
	for _, c := range captures {
		calls[c.param]++
	}
	for param, count := range calls {
		if count != len(param.Owner().Users()) {
			return
		}
	}
	t := llvm.Int(int(size) * 8)
	if size == slotBytes {
		t = ir.Ptr()
	}
	for _, c := range captures {
		b := llvm.Before(c.call)
		value := b.Load(t, alloca)
		value.SetAlign(alloca.Align())
		b.Store(b.Convert(value, ir.Ptr()), c.store.Operand(1))
		c.store.Delete()
		if calls[c.param]--; calls[c.param] == 0 {
			receiveByValue(c.param, t, alloca.Align())
		}
	}
	alloca.Untag(globalisedTag)
}

func receiveByValue(param llvm.Value, t llvm.Type, align uint64) {
	fn := param.Owner()
	at := llvm.OnParam(slices.Index(fn.Params(), param))
	fn.RemoveAttrs(at, "noundef", "nonnull", "align", "dereferenceable", "dereferenceable_or_null", "noalias")
	own := ir.NewAlloca(fn, t, align)
	param.ReplaceWith(own)
	b := llvm.Before(ir.AfterAllocas(fn))
	b.Store(b.Convert(param, t), own)
}

// isOnlyRead says whether an address is kept nowhere, and nothing is written through it.
func isOnlyRead(address llvm.Value) bool {
	return onlyReadBy(ir.AddressUses(address))
}

// onlyReadBy follows uses of an address through pointer variables, calls and the arguments of regions.
func onlyReadBy(uses []ir.Use) bool {
	only := true
	ir.Reach(uses, func(use ir.Use) (next []ir.Use) {
		aliases, reads := aliasesMadeBy(use)
		if only = only && reads; only {
			for _, alias := range aliases {
				next = append(next, ir.AddressUses(alias)...)
			}
		}
		return next
	})
	return only
}

// aliasesMadeBy gives the values that a use hands an address on to, if it does no more than that and read.
func aliasesMadeBy(use ir.Use) (aliases []llvm.Value, ok bool) {
	switch user := use.User; {
	case user.Opcode() == llvm.Load, isLifetime(user):
		return nil, true
	case isCopy(user):
		return nil, user.Operand(0) != use.Operand
	case user.Opcode() == llvm.Ret:
		calls := ir.CallsOf(user.Function())
		return calls, len(calls) == len(user.Function().Users())
	case use.StoresAddress():
		if c, ok := captureBy(user); ok {
			return []llvm.Value{c.param}, true
		}
		variable := ir.Strip(user.Operand(1))
		if variable.Opcode() != llvm.Alloca {
			return nil, false
		}
		for _, other := range ir.AddressUses(variable) {
			if op := other.User.Opcode(); op == llvm.Load && other.User.Type() == use.Operand.Type() {
				aliases = append(aliases, other.User)
			} else if (op != llvm.Store || other.StoresAddress()) && !isLifetime(other.User) {
				return nil, false
			}
		}
		return aliases, true
	case user.CalleeName() != "" && !user.Callee().IsDeclaration() && user.CallType() == user.Callee().ValueType() && !user.CallType().IsVariadic():
		for i, arg := range user.Args() {
			if arg == use.Operand {
				aliases = append(aliases, user.Callee().Params()[i])
			}
		}
		return aliases, true
	}
	return nil, false
}

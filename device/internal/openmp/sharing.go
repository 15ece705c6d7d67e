package openmp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/debuginfo"
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

const (
	// sharedBudget bounds the shared memory that a kernel's locals take. It is
	// half of what NVIDIA allows statically, and lets two teams share an AMD unit.
	sharedBudget = 24 << 10
	// largeSlot is the size from which a team's local goes to the heap: every
	// lane of its wavefront would otherwise be given that much stack.
	largeSlot = 32 << 10
	heapAlign = 16
)

// slotsFromAllocations turns clang's globalised locals back into stack slots.
// clang globalises every local whose address is taken; shareSlots knows better.
func slotsFromAllocations(m llvm.Module) map[llvm.Value]bool {
	globalised := map[llvm.Value]bool{}
	for _, call := range ir.Calls(m, "__kmpc_alloc_shared") {
		size, constant := call.Operand(0).Int()
		if !constant {
			continue
		}
		for _, user := range call.Users() {
			if user.CalleeName() == "__kmpc_free_shared" {
				user.Delete()
			}
		}
		slot := ir.Slot(call.Function(), llvm.Array(llvm.Int(8), uint64(size)), min(heapAlign, uint64(max(size&-size, 1))))
		ir.Strip(slot).SetName(call.Name())
		globalised[ir.Strip(slot)] = true
		ir.Replace(call, slot)
	}
	return globalised
}

// shareSlots moves off the stack the locals that other threads may use, since
// on a GPU no thread can address another's stack.
func (p *program) shareSlots() {
	// Moving a slot hides it from the analysis of the others, so that comes first.
	published, atomic := p.publishedSlots(), p.atomicSlots()
	for _, f := range p.order {
		places := f.context & anyPlace
		leads := places&(inMainThread|inSPMDTeam) != 0 && f.reachesRegion()
		onePerTeam := leads && places&^outsideRegions == 0 && !f.IsRecursive()
		slots := slices.Clone(f.Slots)
		if leads && places&inMainThread != 0 {
			slots = append(slots, copyStackParams(f.Function)...)
		}
		// Small variables are the likeliest to be hot, and leave the most room.
		slices.SortStableFunc(slots, func(a, b llvm.Value) int { return cmp.Compare(sizeOrMax(a), sizeOrMax(b)) })
		for _, slot := range slots {
			forWorkers := leads && places&inMainThread != 0 && escapes(slot)
			forSPMDTeam := leads && places&inSPMDTeam != 0 && p.globalised[slot]
			size, constant := ir.SlotSize(slot)
			switch {
			case (forWorkers || forSPMDTeam) && onePerTeam && constant && f.reserveShared(size):
				p.moveToShared(slot, size)
				if forSPMDTeam {
					f.markSharing()
				}
			case forWorkers, published[slot], atomic[slot], !p.target.DynamicSlots && !constant, constant && ir.InLoop(slot.Block()),
				constant && size >= largeSlot && places&^(inMainThread|inSerialTeam) == 0:
				p.moveToHeap(slot)
			}
		}
	}
}

// copyStackParams gives slots to the escaping structures that the ABI pins to the stack.
func copyStackParams(fn llvm.Value) []llvm.Value {
	var slots []llvm.Value
	for i, param := range fn.Params() {
		if fn.Attr(llvm.OnParam(i), "byval") != 0 && escapes(param) {
			slots = append(slots, ir.CopyParam(fn, i, "byval"))
		} else if fn.Attr(llvm.OnParam(i), "sret") != 0 && param.Type() != ir.Ptr() && escapes(param) {
			slots = append(slots, ir.CopyParam(fn, i, "sret"))
		}
	}
	return slots
}

func sizeOrMax(slot llvm.Value) uint64 {
	if size, constant := ir.SlotSize(slot); constant {
		return size
	}
	return ^uint64(0)
}

// escapes says whether a slot's address may leave its function.
func escapes(slot llvm.Value) bool {
	return slices.ContainsFunc(ir.AddressUses(slot), func(use ir.Use) bool {
		switch use.User.Opcode() {
		case llvm.Load, llvm.ICmp, llvm.AtomicRMW:
			return false
		case llvm.Store:
			return use.StoresAddress()
		case llvm.Call:
			return !ir.IsRuntimeCall(use.User) && !ir.IsIntrinsic(use.User.CalleeName())
		}
		return true
	})
}

// publishedSlots finds the slots whose addresses a region's thread hands to
// others, by copyprivate or by storing them beyond its own stack.
func (p *program) publishedSlots() map[llvm.Value]bool {
	published := map[llvm.Value]bool{}
	for _, f := range p.order {
		if f.context&inActiveRegion == 0 || !slices.ContainsFunc(f.reachInPlace(), (*function).hasBarrier) {
			continue
		}
		for _, slot := range f.Slots {
			published[slot] = p.trace(slot).lost
		}
	}
	return published
}

func (f *function) hasBarrier() bool {
	return len(f.callsTo("__kmpc_barrier", "__kmpc_cancel_barrier", "__kmpc_copyprivate")) > 0
}

// atomicSlots finds the slots that are updated atomically, where a stack can't be.
func (p *program) atomicSlots() map[llvm.Value]bool {
	atomic := map[llvm.Value]bool{}
	if p.target.StackAtomics {
		return atomic
	}
	updates := map[*function]bool{}
	for _, f := range p.order {
		updates[f] = slices.ContainsFunc(f.Function.Instructions(), isAtomicUpdate)
	}
	for _, f := range p.order {
		if len(f.Slots) == 0 || !slices.ContainsFunc(f.reach(), func(g *function) bool { return updates[g] }) {
			continue
		}
		for _, slot := range f.Slots {
			trail := p.trace(slot)
			atomic[slot] = trail.lost || slices.ContainsFunc(trail.accesses, access.isAtomicUpdate)
		}
	}
	return atomic
}

func (f *function) reserveShared(size uint64) bool {
	if slices.ContainsFunc(f.kernels, func(k *kernel) bool { return k.sharedBytes+size > sharedBudget }) {
		return false
	}
	for _, k := range f.kernels {
		k.sharedBytes += size
	}
	return true
}

// markSharing puts barriers around the regions of f's kernels.
func (f *function) markSharing() {
	for _, k := range f.kernels {
		for _, g := range k.reaches {
			g.context |= sharesSlots
		}
	}
}

func (p *program) moveToShared(slot llvm.Value, size uint64) {
	storage := llvm.Array(llvm.Int(8), max(size, 1))
	variable := p.module.AddGlobal("shared."+slot.Name(), storage, target.Shared)
	variable.SetInitializer(llvm.Poison(storage))
	variable.SetLinkage(llvm.Internal)
	variable.SetAlign(slot.Align())
	replaceSlot(slot, llvm.ConstPointerCast(variable, ir.Ptr()))
}

// moveToHeap frees an alloca's blocks when the function returns. That of an array
// declared in a loop is freed when it runs again, but C's alloca() keeps each.
func (p *program) moveToHeap(slot llvm.Value) {
	fn, null := slot.Function(), llvm.Null(ir.Ptr())
	held := ir.Slot(fn, ir.Ptr(), 0)
	llvm.Before(held.Next()).Store(null, held)
	release := func(b llvm.Builder) {
		ir.CallNamed(b, p.module, "__offcc_release_slots", llvm.Void(), held)
	}

	at := p.allocationPoint(slot)
	b := llvm.Before(at)
	restoresStack := func(inst llvm.Value) bool { return strings.HasPrefix(inst.CalleeName(), "llvm.stackrestore") }
	if ir.InLoop(at.Block()) && slices.ContainsFunc(fn.Instructions(), restoresStack) {
		release(b)
	}
	slack := int64(max(slot.Align(), heapAlign) - heapAlign)
	size := b.Binary(llvm.Mul, b.Convert(slot.Operand(0), llvm.Int(64)), llvm.Int64(int64(p.module.SizeOf(slot.AllocatedType()))))
	block := ir.CallNamed(b, p.module, "__offcc_take_slot", ir.Ptr(), held, b.Binary(llvm.Add, size, llvm.Int64(slack)))
	if slack > 0 {
		gap := b.Binary(llvm.Sub, llvm.Int64(0), b.Convert(block, llvm.Int(64)))
		block = b.GEP(llvm.Int(8), block, b.Binary(llvm.And, gap, llvm.Int64(int64(slot.Align()-1))))
	}
	replaceSlot(slot, block)
	for _, exit := range ir.Returns(fn) {
		release(llvm.Before(exit))
	}
}

// allocationPoint is where a slot's heap block is taken. All threads run a
// kernel's entry block, so there it waits for the branch that sheds the workers.
func (p *program) allocationPoint(slot llvm.Value) llvm.Value {
	entry := slot.Function().Entry()
	if slot.Block() != entry || len(p.functions[slot.Function()].callsTo("__kmpc_target_init")) == 0 {
		return slot
	}
	successors := entry.Successors()
	if len(successors) != 2 || slices.ContainsFunc(slot.Users(), func(user llvm.Value) bool { return usedIn(user, entry) }) {
		return slot
	}
	return successors[0].First()
}

// usedIn says whether a slot's user needs it within a block. Casts don't
// count, since replaceSlot removes them.
func usedIn(user llvm.Value, block llvm.Block) bool {
	if user.Opcode() != llvm.AddrSpaceCast {
		return user.Block() == block
	}
	return slices.ContainsFunc(user.Users(), func(next llvm.Value) bool { return next.Block() == block })
}

// replaceSlot puts a generic address in the place of an alloca.
func replaceSlot(slot, address llvm.Value) {
	debuginfo.Move(slot, address)
	for _, use := range ir.AddressUses(slot) {
		if strings.HasPrefix(use.User.CalleeName(), "llvm.lifetime.") {
			use.User.Delete()
		}
	}
	makeGeneric(slot, address)
}

// makeGeneric replaces a pointer, perhaps of the stack's address space, by a
// generic one, and carries the change through what is computed from it.
func makeGeneric(old, address llvm.Value) {
	if old.Type() == address.Type() {
		ir.Replace(old, address)
		return
	}
	for old.IsUsed() {
		user := old.Users()[0]
		switch op := user.Opcode(); {
		case op == llvm.AddrSpaceCast:
			ir.Replace(user, llvm.Before(user).Convert(address, user.Type()))
		case op == llvm.GEP:
			makeGeneric(user, llvm.Before(user).GEP(user.IndexedType(), address, user.Operands()[1:]...))
		case op == llvm.Load, op == llvm.AtomicRMW && user.Operand(0) == old:
			user.SetOperand(0, address)
		case op == llvm.Store && user.Operand(1) == old:
			user.SetOperand(1, address)
		case op == llvm.Call && strings.HasPrefix(user.CalleeName(), "llvm.mem"):
			retypeMemoryCall(user, old, address)
		default:
			passThroughStack(user, old, address)
		}
	}
	old.Delete()
}

// retypeMemoryCall replaces a memcpy, memmove or memset by its generic overload.
func retypeMemoryCall(call, old, address llvm.Value) {
	b, args := llvm.Before(call), call.Args()
	name := "llvm." + strings.Split(call.CalleeName(), ".")[1]
	for i, arg := range args {
		if arg == old {
			args[i] = address
		}
		if t := args[i].Type(); t.Kind() == llvm.PointerKind {
			args[i] = b.Convert(args[i], ir.Ptr())
			name += ".p0"
		}
	}
	ir.CallNamed(b, call.Function().Module(), name+"."+args[2].Type().String(), llvm.Void(), args...)
	call.Delete()
}

// passThroughStack serves a user that insists on a stack address, as AMDGPU's
// structure results and by-reference arguments do, with a copy on the stack.
func passThroughStack(user, old, address llvm.Value) {
	slot := ir.Base(old)
	size, constant := ir.SlotSize(slot)
	stand := llvm.Poison(old.Type())
	if user.Opcode() == llvm.Call && constant && old == slot {
		stand = ir.Strip(ir.Slot(user.Function(), llvm.Array(llvm.Int(8), size), slot.Align()))
		llvm.Before(user).Copy(stand, address, size, slot.Align())
		llvm.Before(user.Next()).Copy(address, stand, size, slot.Align())
	} else {
		at := user
		for at.Opcode() == llvm.Phi {
			at = at.Next()
		}
		ir.MarkUnsupported(at, "a private pointer to a variable that threads share")
	}
	for i, operand := range user.Operands() {
		if operand == old {
			user.SetOperand(i, stand)
		}
	}
}

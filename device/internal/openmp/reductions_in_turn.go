package openmp

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// leaveCopies hands a team's copies to the last team to finish.
const leaveCopies = "__offcc_leave_copies"

// An update is the front end's code that adds one set of private copies to the original variables.
type update struct {
	// blocks starts with the first to run.
	blocks []llvm.Block
	done   llvm.Block
}

// takeTurns has the update run for every set of copies, where it would have run once, for their combination.
func (r *reduction) takeTurns() error {
	first, done, ok := ReductionBranch(r.call)
	if !ok || done.First().Opcode() == llvm.Phi || first.First().Opcode() == llvm.Phi {
		return pass.Errorf(r.call, "has a reduction in a form that offcc can't repair")
	}
	up := update{ir.BlocksUntil(done, first), done}
	branch := r.call.Block().Terminator()
	llvm.Before(branch).Jump(done)
	branch.Delete()
	switch at := r.call.Block().Terminator(); {
	case r.unjoined:
		up.underLock(at)
	case !r.acrossTeams:
		up.byEachThread(at)
	case r.canOutliveTeam(up):
		r.byLastTeam(up, at)
	default:
		up.underLock(at)
	}
	r.replace(llvm.Int32(0))
	return nil
}

// runIf runs the update before an instruction, if a condition holds.
func (up update) runIf(condition, before llvm.Value) {
	after := before.Block()
	ir.If(condition, before).SetSuccessor(0, up.blocks[0])
	ir.Reroute(up.blocks, up.done, after)
}

func always() llvm.Value { return llvm.ConstInt(llvm.Int(1), 1) }

// byEachThread has the threads of a region add their own copies, in the order of their numbers.
func (up update) byEachThread(at llvm.Value) {
	m, b := at.Function().Module(), llvm.Before(at)
	thread := ir.CallNamed(b, m, "omp_get_thread_num", llvm.Int(32))
	turn, end := ir.Repeat(ir.CallNamed(b, m, "omp_get_num_threads", llvm.Int(32)), at)
	b = llvm.Before(end)
	isMine := b.Compare(llvm.Equal, turn, thread)
	up.runIf(isMine, ir.CallNamed(b, m, "__kmpc_barrier", llvm.Void(), llvm.Null(ir.Ptr()), llvm.Int32(0)))
}

// underLock adds the copies as they are finished. It is for unjoined threads, and for teams' copies that the program's own allocator placed.
func (up update) underLock(at llvm.Value) {
	m, b := at.Function().Module(), llvm.Before(at)
	args := ReductionLock(m)
	ir.CallNamed(b, m, "__kmpc_critical", llvm.Void(), args...)
	up.runIf(always(), ir.CallNamed(b, m, "__kmpc_end_critical", llvm.Void(), args...))
}

// ReductionLock gives the arguments of __kmpc_critical for a lock that only reductions take.
func ReductionLock(m llvm.Module) []llvm.Value {
	const name = "reduction.lock"
	lock := m.Global(name)
	if lock == 0 {
		storage := llvm.Array(llvm.Int(32), 8)
		lock = m.AddGlobal(name, storage, target.Global)
		lock.SetInitializer(llvm.Null(storage))
		lock.SetLinkage(llvm.Internal)
	}
	return []llvm.Value{llvm.Null(ir.Ptr()), llvm.Int32(0), llvm.ConstPointerCast(lock, ir.Ptr())}
}

// isLength says whether an item of a host's list is the length of the one before it.
func isLength(item llvm.Value) bool { return item.Opcode() == llvm.IntToPtr }

// canOutliveTeam says whether each copy is a local that the update names.
func (r *reduction) canOutliveTeam(up update) bool {
	return len(r.copies) > 0 && !slices.ContainsFunc(r.copies, func(private llvm.Value) bool {
		return !isLength(private) && (private.Opcode() != llvm.Alloca || len(usesWithin(private, up.blocks)) == 0)
	})
}

// usesWithin lists the uses, in some blocks, of the addresses into a copy that are computed elsewhere.
func usesWithin(private llvm.Value, blocks []llvm.Block) []ir.Use {
	var uses []ir.Use
	ir.Reach([]llvm.Value{private}, func(address llvm.Value) (derived []llvm.Value) {
		for _, user := range address.Users() {
			if op := user.Opcode(); slices.Contains(blocks, user.Block()) {
				uses = append(uses, ir.Use{User: user, Operand: address})
			} else if op == llvm.GEP || op == llvm.AddrSpaceCast {
				derived = append(derived, user)
			}
		}
		return derived
	})
	return uses
}

// byLastTeam puts each team's copies on the heap. The last team to finish adds them all, in the
// order of the teams' numbers, and then destroys them. So no team waits for another, which may not have started.
func (r *reduction) byLastTeam(up update, at llvm.Value) {
	fn := at.Function()
	m, later := fn.Module(), ir.Reach([]llvm.Block{up.done}, llvm.Block.Successors)
	left := ir.NewAlloca(fn, llvm.Int(32), 0)
	llvm.Before(ir.AfterAllocas(fn)).Store(llvm.Int32(0), left)
	listType := llvm.Array(ir.Ptr(), uint64(len(r.copies)))
	copyOf := func(b llvm.Builder, team llvm.Value, item int) llvm.Value {
		return b.Load(ir.Ptr(), b.GEP(listType, ir.CallNamed(b, m, teamsBuffer, ir.Ptr()), team, llvm.Int32(int64(item))))
	}
	eachTeam := func(before llvm.Value) (team, end llvm.Value) {
		return ir.Repeat(llvm.Before(before).Load(llvm.Int(32), left), before)
	}

	b := llvm.Before(at)
	b.Store(ir.CallNamed(b, m, leaveCopies, llvm.Int(32), r.call.Operand(0), ir.CallNamed(b, m, teamsBuffer, ir.Ptr()),
		r.list, llvm.Int64(int64(m.SizeOf(listType)))), left)
	team, end := eachTeam(at)
	// moved gives the address in a team's copy that matches one in this team's.
	owned := make([]llvm.Value, len(r.copies))
	moved := func(b llvm.Builder, address, team llvm.Value, item int) llvm.Value {
		offset := b.Binary(llvm.Sub, b.Convert(address, llvm.Int(64)), b.Convert(owned[item], llvm.Int(64)))
		return b.GEP(llvm.Int(8), copyOf(b, team, item), offset)
	}
	destructors := make([][]llvm.Value, len(r.copies))
	for item, private := range r.copies {
		if isLength(private) {
			continue
		}
		owned[item] = newCopy(private)
		for _, use := range usesWithin(owned[item], up.blocks) {
			ir.ReplaceOperand(use.User, use.Operand, moved(llvm.Before(end), use.Operand, team, item))
		}
		for _, use := range ir.AddressUses(owned[item]) {
			if ir.IsDestructorCall(use.User) && slices.Contains(later, use.User.Block()) {
				destructors[item] = append(destructors[item], use.User)
			}
		}
	}
	up.runIf(always(), end)

	for item, own := range owned {
		if own == 0 {
			continue
		}
		for _, call := range destructors[item] {
			team, end := eachTeam(call)
			b := llvm.Before(end)
			b.CallAs(call.CallType(), call.Callee(), moved(b, call.Operand(0), team, item))
			call.Delete()
		}
		for _, exit := range ir.Returns(fn) {
			team, end := eachTeam(exit)
			b := llvm.Before(end)
			ir.CallNamed(b, m, "free", llvm.Void(), copyOf(b, team, item))
		}
	}
}

// newCopy replaces a local by a block of the heap, which its function does not free.
func newCopy(alloca llvm.Value) llvm.Value {
	fn, at := alloca.Function(), alloca
	if _, fixed := ir.AllocaSize(alloca); fixed {
		at = ir.AfterAllocas(fn)
	}
	m, b := fn.Module(), llvm.Before(at)
	size := b.Binary(llvm.Mul, b.Convert(alloca.Operand(0), llvm.Int(64)), llvm.Int64(int64(m.SizeOf(alloca.AllocatedType()))))
	block := ir.CallNamed(b, m, "__offcc_new_copy", ir.Ptr(), size, llvm.Int64(int64(max(alloca.Align(), heapAlign))))
	replaceAlloca(alloca, block)
	return block
}

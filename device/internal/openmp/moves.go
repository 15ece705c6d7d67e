package openmp

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/debuginfo"
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// heapAlign is the alignment of the heap's blocks.
const heapAlign = 16

func moveToShared(alloca llvm.Value, size uint64) {
	storage := llvm.Array(llvm.Int(8), max(size, 1))
	variable := alloca.Function().Module().AddGlobal("shared."+alloca.Name(), storage, target.Shared)
	variable.SetInitializer(llvm.Poison(storage))
	variable.SetLinkage(llvm.Internal)
	variable.SetAlign(alloca.Align())
	replaceAlloca(alloca, llvm.ConstPointerCast(variable, ir.Ptr()))
}

// moveToHeap frees an alloca's blocks when the function returns. That of an array
// declared in a loop is freed when it runs again, but C's alloca() keeps each.
func moveToHeap(alloca llvm.Value) {
	fn := alloca.Function()
	m, held := fn.Module(), ir.NewAlloca(fn, ir.Ptr(), 0)
	llvm.Before(held.Next()).Store(llvm.Null(ir.Ptr()), held)
	release := func(b llvm.Builder) { ir.CallNamed(b, m, "__offcc_release_blocks", llvm.Void(), held) }
	for _, exit := range ir.Returns(fn) {
		release(llvm.Before(exit))
	}

	b := llvm.Before(allocationPoint(alloca))
	if ir.InLoop(alloca.Block()) && endsWithTurn(alloca) {
		release(b)
	}
	slack := int64(max(alloca.Align(), heapAlign) - heapAlign)
	size := b.Binary(llvm.Mul, b.Convert(alloca.Operand(0), llvm.Int(64)), llvm.Int64(int64(m.SizeOf(alloca.AllocatedType()))))
	block := ir.CallNamed(b, m, "__offcc_take_block", ir.Ptr(), held, b.Binary(llvm.Add, size, llvm.Int64(slack)))
	if slack > 0 {
		gap := b.Binary(llvm.Sub, llvm.Int64(0), b.Convert(block, llvm.Int(64)))
		block = b.GEP(llvm.Int(8), block, b.Binary(llvm.And, gap, llvm.Int64(int64(alloca.Align()-1))))
	}
	replaceAlloca(alloca, block)
}

// endsWithTurn says whether an alloca's memory is given back before it runs again:
// whether some stacksave is restored on every way from the alloca to itself or to that save.
func endsWithTurn(alloca llvm.Value) bool {
	return slices.ContainsFunc(ir.Select(alloca.Function(), llvm.Call), func(save llvm.Value) bool {
		if !strings.HasPrefix(save.CalleeName(), "llvm.stacksave") {
			return false
		}
		reached := ir.Reach(ir.Following(alloca), func(inst llvm.Value) []llvm.Value {
			if strings.HasPrefix(inst.CalleeName(), "llvm.stackrestore") && onlyValue(inst.Operand(0)) == save {
				return nil
			}
			return ir.Following(inst)
		})
		return !slices.Contains(reached, alloca) && !slices.Contains(reached, save)
	})
}

// onlyValue looks through casts, and through a local variable that is assigned in one place.
func onlyValue(v llvm.Value) llvm.Value {
	if v = ir.Strip(v); v.Opcode() == llvm.Load {
		if values, ok := assignedValues(v.Operand(0)); ok && len(values) == 1 {
			return ir.Strip(values[0])
		}
	}
	return v
}

// allocationPoint is where an alloca's heap block is taken. All threads run a kernel's
// entry block, so if it can, that waits for the branch that sheds the workers.
func allocationPoint(alloca llvm.Value) llvm.Value {
	entry := alloca.Function().Entry()
	if alloca.Block() != entry || slices.ContainsFunc(alloca.Users(), func(user llvm.Value) bool { return usedIn(user, entry) }) {
		return alloca
	}
	for _, start := range entry.Instructions() {
		if start.CalleeName() != kernelStart {
			continue
		}
		if body, _, ok := branchOn(start, -1); ok && !ir.InLoop(body) && onlyReturns(entry.Successors()[1]) {
			return body.First()
		}
	}
	return alloca
}

// onlyReturns says whether a block uses no local of the program's.
func onlyReturns(block llvm.Block) bool {
	return !slices.ContainsFunc(block.Instructions(), func(inst llvm.Value) bool {
		return inst.Opcode() != llvm.Ret && inst.CalleeName() != "__offcc_release_blocks"
	})
}

// usedIn says whether an alloca's user needs it within a block. Casts don't
// count, since replaceAlloca removes them.
func usedIn(user llvm.Value, block llvm.Block) bool {
	if user.Opcode() != llvm.AddrSpaceCast {
		return user.Block() == block
	}
	return slices.ContainsFunc(user.Users(), func(next llvm.Value) bool { return next.Block() == block })
}

// replaceAlloca puts a generic address in the place of an alloca.
func replaceAlloca(alloca, address llvm.Value) {
	debuginfo.Move(alloca, address)
	for _, use := range ir.AddressUses(alloca) {
		if strings.HasPrefix(use.User.CalleeName(), "llvm.lifetime.") {
			use.User.Delete()
		}
	}
	ir.MakeGeneric(alloca, address)
}

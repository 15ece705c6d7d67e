package compat

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// SharedCopyFailure is in the error of CheckSimdCopies.
const SharedCopyFailure = "has a simd reduction whose private copy clang has put in the original's place"

// CheckSimdCopies stops device IR in which a simd reduction has no private copy. For a GPU, clang gives that copy the original's
// address if the original is a local whose address is taken. The driver then derives the device's code from the host's, where it can.
var CheckSimdCopies = pass.Pass{Name: "check-simd-copies", Run: func(u *pass.Unit) error {
	seen := map[llvm.Value]bool{}
	for _, local := range ir.Calls(u.Module, allocShared) {
		fn := local.Function()
		if seen[fn] {
			continue
		}
		seen[fn] = true
		code := listing(fn.Instructions())
		for _, latch := range code {
			if slices.ContainsFunc(simdPrologue(code, latch), initialisesShared) {
				return pass.Errorf(latch, "%s\nnote: reduce into a variable whose address is not taken, and that no parallel region uses", SharedCopyFailure)
			}
		}
	}
	return nil
}}

// simdPrologue lists what lies between the start of a simd loop's counter and its first test, and in a scan between that and
// its first phase, where no statement of the program's can be. It gives nil unless latch is the branch that repeats such a loop.
func simdPrologue(code listing, latch llvm.Value) listing {
	if latch.Opcode() != llvm.Br || !isSimdLoop(latch) || len(latch.Block().Successors()) != 1 {
		return nil
	}
	test, step := latch.Block().Successors()[0].First(), latch.Previous()
	if test.Opcode() != llvm.Load || step == 0 || step.Opcode() != llvm.Store || step.Operand(1) != test.Operand(0) {
		return nil
	}
	start := code.previous(test, func(inst llvm.Value) bool { return inst.Opcode() == llvm.Store && inst.Operand(1) == test.Operand(0) })
	if start == 0 {
		return nil
	}
	return slices.Concat(code.between(start, test), scanPrologue(code.between(test.Block().Terminator(), latch)))
}

// scanPrologue lists what initialises the copies in each turn of a scan, or gives nil for another loop's
// body. It ends by jumping over a block that nothing before leads to, to the one that picks the first phase.
func scanPrologue(body listing) listing {
	entered := map[llvm.Block]bool{}
	for i, inst := range body[:max(len(body)-1, 0)] {
		if inst.Next() != 0 {
			continue
		}
		edges := inst.Block().Successors()
		for _, to := range edges {
			entered[to] = true
		}
		// The loop's own cleanup, which may come first, leaves it.
		if len(edges) == 1 && !entered[body[i+1].Block()] && edges[0].First().Next() == 0 && slices.Contains(body[i:], edges[0].First()) {
			return body[:i]
		}
	}
	return nil
}

// isSimdLoop goes by the hint of `simd`. A loop of the program's own with such a hint also says that it must progress.
func isSimdLoop(latch llvm.Value) bool {
	hints := latch.LoopProperties()
	return slices.Contains(hints, "llvm.loop.vectorize.enable") && !slices.Contains(hints, "llvm.loop.mustprogress")
}

// initialisesShared finds a store, a constructor or an array's loop that writes to one of clang's shared locals.
func initialisesShared(inst llvm.Value) bool {
	var target llvm.Value
	switch inst.Opcode() {
	case llvm.Store:
		target = inst.Operand(1)
	case llvm.Call:
		if len(inst.Args()) == 0 || ir.IsMarker(inst.CalleeName()) {
			return false
		}
		target = inst.Operand(0)
	default:
		return false
	}
	if target = ir.Base(target); target.Opcode() == llvm.Phi {
		target = ir.Base(target.Operand(0))
	}
	return target.CalleeName() == allocShared
}

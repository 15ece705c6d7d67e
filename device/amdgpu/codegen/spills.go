package codegen

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// DefineCarried gives each value that a loop carries in scalar registers a definition before that loop.
// Those spill to the lanes of a vector register. If only a loop uses that one, LLVM takes it to be
// dead between turns (llvm-project pull request 186348).
var DefineCarried = pass.Pass{Name: "define-carried", VerifyFirst: true, When: pass.Needs(workaround.CarriedSpills), Run: defineCarried}

func defineCarried(u *pass.Unit) error {
	// After this pass no loop changes its shape, and every value leaves its loop through a phi.
	if err := runBackEnd(u, "lcssa"); err != nil {
		return err
	}
	for _, fn := range ir.Definitions(u.Module) {
		loops, _ := ir.Loops(fn)
		for _, loop := range loops {
			zeroUndefinedStarts(loop)
		}
		for _, block := range fn.Blocks() {
			if next := block.Successors(); len(next) == 2 && ir.HasPrefix(block.Terminator().Operand(0).CalleeName(), "llvm.amdgcn.loop.") {
				widenConditions(next[0])
			}
		}
	}
	return nil
}

func zeroUndefinedStarts(loop ir.Loop) {
	for _, phi := range phisOf(loop.Header) {
		for i, value := range phi.Operands() {
			if value.IsUndefined() && !loop.Has(phi.IncomingBlock(i)) {
				phi.SetOperand(i, llvm.Null(phi.Type()))
			}
		}
	}
}

// widenConditions has conditions leave a divergent loop as words. The back end would
// gather each in a mask, as lanes leave one by one, and that mask starts undefined.
func widenConditions(exit llvm.Block) {
	word, start := llvm.Int(32), exit.First()
	// The lanes that left early are inactive until end.cf.
	for start.Opcode() == llvm.Phi || ir.HasPrefix(start.CalleeName(), "llvm.amdgcn.end.cf.") {
		start = start.Next()
	}
	for _, phi := range phisOf(exit) {
		if phi.Type() != llvm.Int(1) {
			continue
		}
		wide := llvm.Before(phi).Phi(word)
		for i, value := range phi.Operands() {
			from := phi.IncomingBlock(i)
			wide.AddIncoming(llvm.Before(from.Terminator()).Cast(llvm.ZExt, value, word), from)
		}
		ir.Replace(phi, llvm.Before(start).Compare(llvm.NotEqual, wide, llvm.Int32(0)))
	}
}

package codegen

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FenceUpdates spells out the ordering of each atomicrmw, which LLVM drops. A lock built from an exchange would exclude nothing.
var FenceUpdates = pass.Pass{Name: "fence-updates", When: pass.Needs(workaround.UpdateOrdering), Run: fenceUpdates}

func fenceUpdates(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		for _, update := range ir.Select(fn, llvm.AtomicRMW) {
			order := update.Ordering()
			switch order {
			case llvm.Sequential:
				llvm.Before(update).FenceLike(update, order)
			case llvm.Release, llvm.AcquireRelease:
				llvm.Before(update).FenceLike(update, llvm.Release)
			}
			if order != llvm.Monotonic && order != llvm.Release {
				llvm.Before(update.Next()).FenceLike(update, llvm.Acquire)
			}
		}
	}
	return nil
}

package compat

import (
	"math/bits"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// ReductionAlignment suits the front ends' reduction helpers, which move a variable in words
// of up to 8 bytes whatever its type's alignment. It aligns every local that one may be given.
var ReductionAlignment = pass.Pass{Name: "align-reduced-locals", When: pass.Needs(workaround.ReductionAlignment), Run: func(u *pass.Unit) error {
	const wordBytes = 8
	for _, call := range ir.Calls(u.Module, openmp.RegionReduce, openmp.TeamsReduce) {
		for _, fn := range append(call.Args(), call.Function()) {
			if fn.Kind() != llvm.FunctionKind {
				continue
			}
			for _, alloca := range ir.Select(fn, llvm.Alloca) {
				word := uint64(wordBytes)
				if size, fixed := ir.AllocaSize(alloca); fixed && size < word {
					word = 1 << (bits.Len64(size|1) - 1)
				}
				alloca.SetAlign(max(alloca.Align(), word))
			}
		}
	}
	return nil
}}

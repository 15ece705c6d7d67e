package compat

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// simdChunked is the code of schedule(simd: static, chunk).
const simdChunked = 45

// SimdSchedules makes schedule(simd: static, chunk) an ordinary chunked schedule, as for a SIMD
// width of 1. libomp gives such a loop one chunk and no stride, and clang's code then repeats iterations.
var SimdSchedules = pass.Pass{Name: "plain-simd-schedules", Run: func(u *pass.Unit) error {
	for _, init := range ir.Calls(u.Module, ir.LoopVariants(openmp.ThreadsInit)...) {
		if len(init.Args()) > openmp.InitSchedule && openmp.Schedule(init) == simdChunked {
			code, _ := init.Operand(openmp.InitSchedule).Int()
			init.SetOperand(openmp.InitSchedule, llvm.Int32(code-simdChunked+openmp.ThreadsChunked))
		}
	}
	return nil
}}

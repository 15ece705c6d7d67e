package compat

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// UnitChunks repairs `distribute parallel for schedule(static, 1)` for a team of one thread. libomp gives that thread
// the whole range as one chunk, while clang's code runs one iteration and then steps by the stride. It is for code that libomp runs.
var UnitChunks = pass.Pass{Name: "keep-unit-chunks", Run: func(u *pass.Unit) error {
	m := u.Module
	if m.Function("__kmpc_fork_call") == 0 {
		return nil
	}
	for _, init := range ir.Calls(m, ir.LoopVariants(openmp.ThreadsInit)...) {
		args := init.Args()
		if len(args) <= openmp.InitStride || openmp.Schedule(init) != openmp.ThreadsChunked || !args[len(args)-1].IsInt(1) {
			continue
		}
		// Any other loop steps both of its bounds. The repair would only slow it.
		lower, upper, stride, one := args[openmp.InitLower], args[openmp.InitUpper], args[openmp.InitStride], args[len(args)-1]
		if loads := slices.DeleteFunc(stride.Users(), func(user llvm.Value) bool { return user.Opcode() != llvm.Load }); len(loads) == 2 {
			continue
		}
		b, counter := llvm.Before(init.Next()), one.Type()
		alone := b.Compare(llvm.Equal, ir.CallNamed(b, m, "omp_get_num_threads", llvm.Int(32)), llvm.Int32(1))
		b.Store(b.Select(alone, b.Load(counter, lower), b.Load(counter, upper)), upper)
		b.Store(b.Select(alone, one, b.Load(counter, stride)), stride)
	}
	return nil
}}

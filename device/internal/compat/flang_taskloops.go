package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A taskloop's shared variables start with these words.
const taskLower, taskUpper, taskStep = 0, 1, 2

// FlangTaskloops has the runtime count a taskloop's iterations from 0. flang passes the loop's own bounds, which libomp
// compares without sign. Also, each task frees its private copies as it ends, but the one that the others are
// made from never runs. So it now does, with no iterations.
var FlangTaskloops = pass.Pass{Name: "flang-taskloops", When: isFromFlang, Run: func(u *pass.Unit) error {
	const threadArg, taskArg, upperArg, stepArg, sharedSizeArg = 1, 2, 5, 6, 4
	const repaired = "offcc.counted"
	for _, call := range ir.Calls(u.Module, "__kmpc_taskloop") {
		// The shared variables are a copy of a local.
		alloc, shared := call.Operand(taskArg), ir.Base(call.Operand(upperArg))
		filled := slices.IndexFunc(shared.Users(), func(user llvm.Value) bool { return strings.HasPrefix(user.CalleeName(), "llvm.memcpy.") })
		if call.HasTag(repaired) || alloc.CalleeName() != taskAlloc || shared.Opcode() != llvm.Load || filled < 0 {
			continue
		}
		call.Tag(repaired)
		original, entry, word := shared.Users()[filled].Operand(1), ir.Strip(alloc.Operand(taskEntryArg)), llvm.Int(64)
		size, _ := alloc.Operand(sharedSizeArg).Int()
		alloc.SetOperand(sharedSizeArg, llvm.Int64(size+8))
		alloc.SetOperand(taskEntryArg, withOwnBounds(entry, size/8))
		pattern := ir.NewAlloca(call.Function(), ir.Ptr(), 8)

		b, step := llvm.Before(call), call.Operand(stepArg)
		lower, upper := b.Load(word, wordAt(b, shared, taskLower)), b.Load(word, wordAt(b, shared, taskUpper))
		down := b.Compare(llvm.SignedLess, step, llvm.Int64(0))
		from, to := b.Select(down, upper, lower), b.Select(down, lower, upper)
		last := b.Binary(llvm.UDiv, b.Binary(llvm.Sub, to, from), b.Select(down, b.Binary(llvm.Sub, llvm.Int64(0), step), step))
		b.Store(lower, wordAt(b, shared, size/8))
		b.Store(llvm.Int64(0), wordAt(b, shared, taskLower))
		b.Store(b.Select(b.Compare(llvm.SignedLess, to, from), llvm.Int64(-1), last), wordAt(b, shared, taskUpper))
		call.SetOperand(stepArg, llvm.Int64(1))

		b = llvm.Before(call.Next())
		b.Store(b.Binary(llvm.Sub, lower, step), wordAt(b, original, taskUpper))
		b.Store(original, pattern)
		b.Call(entry, call.Operand(threadArg), pattern)
	}
	return nil
}}

func wordAt(b llvm.Builder, words llvm.Value, i int64) llvm.Value {
	return b.GEP(llvm.Int(64), words, llvm.Int64(i))
}

// withOwnBounds gives a task's function that turns the numbers of iterations into the counter's values, from the first in one of the shared words.
func withOwnBounds(entry llvm.Value, first int64) llvm.Value {
	fn, word := ir.Helper(entry.Module(), entry.Name()+".counted", entry.ValueType().Params()...), llvm.Int(64)
	b := llvm.Before(ir.Body(fn))
	shared := b.Load(ir.Ptr(), fn.Params()[1])
	for _, bound := range []int64{taskLower, taskUpper} {
		distance := b.Binary(llvm.Mul, b.Load(word, wordAt(b, shared, bound)), b.Load(word, wordAt(b, shared, taskStep)))
		b.Store(b.Binary(llvm.Add, b.Load(word, wordAt(b, shared, first)), distance), wordAt(b, shared, bound))
	}
	b.Call(entry, fn.Params()...)
	return fn
}

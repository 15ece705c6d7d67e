package compat

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// LastprivateSchedules makes a dynamic loop monotonic if it has a lastprivate or linear variable. Otherwise libomp lets the
// thread that ran the last chunk steal an earlier one, and then no thread copies the variable out.
var LastprivateSchedules = pass.Pass{Name: "lastprivate-schedules", Run: func(u *pass.Unit) error {
	const (
		scheduleArg, lastArg    = 2, 2
		dynamic, runtime        = 35, 37
		monotonic, nonmonotonic = 1 << 29, 1 << 30
	)
	m := u.Module
	for _, start := range ir.Calls(m, ir.LoopVariants("__kmpc_dispatch_init")...) {
		code, _ := start.Operand(scheduleArg).Int()
		kind := code &^ (monotonic | nonmonotonic)
		if kind != dynamic && kind != runtime {
			continue
		}
		next := listing(start.Function().Instructions()).next(start, calling("__kmpc_dispatch_next"))
		if next != 0 && !slices.ContainsFunc(next.Operand(lastArg).Users(), func(user llvm.Value) bool { return user.Opcode() == llvm.Load }) {
			continue
		}
		if kind == dynamic {
			start.SetOperand(scheduleArg, llvm.Int32(dynamic|monotonic))
			continue
		}
		// For schedule(runtime), libomp takes the modifier from the ICV too. omp_sched_dynamic is 2, and more with `monotonic`.
		word, chunkArg := llvm.Int(32), len(start.Args())-1
		chosen, chunk := ir.NewAlloca(start.Function(), word, 0), ir.NewAlloca(start.Function(), word, 0)
		b := llvm.Before(start)
		ir.CallNamed(b, m, "omp_get_schedule", llvm.Void(), chosen, chunk)
		steals, given := b.Compare(llvm.Equal, b.Load(word, chosen), llvm.Int32(2)), start.Operand(chunkArg)
		start.SetOperand(chunkArg, b.Select(steals, b.Convert(b.Load(word, chunk), given.Type()), given))
		start.SetOperand(scheduleArg, b.Select(steals, llvm.Int32(dynamic|monotonic), start.Operand(scheduleArg)))
	}
	return nil
}}

package cpu

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// RuntimeSchedules has schedule(runtime) follow a call of omp_set_schedule within the loop's own region.
// libomp would take the schedule that the region began with.
var RuntimeSchedules = pass.Pass{Name: "read-runtime-schedules", Run: func(u *pass.Unit) error {
	const schedule, chunk = 2, 6
	m := u.Module
	if m.Function("omp_set_schedule") == 0 {
		return nil
	}
	for _, init := range ir.Calls(m, ir.LoopVariants("__kmpc_dispatch_init")...) {
		b, code, size := llvm.Before(init), init.Operand(schedule), init.Operand(chunk)
		init.SetOperand(schedule, ir.CallNamed(b, m, "__offcc_loop_schedule", code.Type(), code))
		wide := ir.CallNamed(b, m, "__offcc_loop_chunk", llvm.Int(64), code, b.Cast(llvm.SExt, size, llvm.Int(64)))
		init.SetOperand(chunk, b.Convert(wide, size.Type()))
	}
	return nil
}}

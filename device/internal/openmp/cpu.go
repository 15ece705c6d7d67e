package openmp

import (
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// LowerForCPU repairs flang's reductions across teams. For `teams distribute
// parallel do` it has every thread of the region pass the team's one copy to
// libomp, which would add it in once for each. Of an array each thread has a
// copy instead, so the loop's own reduction must end in the first thread's.
func LowerForCPU(m llvm.Module) {
	for _, loop := range ir.Calls(m, ir.LoopVariants("__kmpc_distribute_for_static_loop")...) {
		for _, inst := range loop.Function().Instructions() {
			switch name := inst.CalleeName(); {
			case strings.HasPrefix(name, "__kmpc_reduce"):
				ir.Replace(inst, ir.CallNamed(llvm.Before(inst), m, "__offcc_reduce_into_first", llvm.Int(32), inst.Args()...))
			case strings.HasPrefix(name, "__kmpc_end_reduce"):
				inst.Delete()
			}
		}
		for _, call := range ir.CallsOf(loop.Function()) {
			for _, inst := range call.Function().Instructions() {
				switch name := inst.CalleeName(); {
				case strings.HasPrefix(name, "__kmpc_reduce"):
					ir.Replace(inst, ir.CallNamed(llvm.Before(inst), m, "__offcc_reduce_across_teams", llvm.Int(32)))
				case strings.HasPrefix(name, "__kmpc_end_reduce"):
					inst.Delete()
				}
			}
		}
	}
}

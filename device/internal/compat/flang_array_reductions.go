package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FlangArrayReductions replaces flang's reductions of arrays and allocatables. Its
// helpers for them use descriptors that they never fill in, so they go unused: each
// thread adds its copy to the original under a lock.
var FlangArrayReductions = pass.Pass{Name: "flang-array-reductions", When: pass.OnGPU, Run: func(u *pass.Unit) error {
	m := u.Module
	for _, call := range ir.Calls(m, openmp.RegionReduce, openmp.TeamsReduce) {
		if !slices.ContainsFunc(call.Args(), shufflesDescriptor) {
			continue
		}
		update, done, ok := openmp.ReductionBranch(call)
		if !ok {
			return pass.Errorf(call, "has a reduction of an array in a form that offcc can't repair")
		}
		args := openmp.ReductionLock(m)
		ir.CallNamed(llvm.Before(call), m, "__kmpc_critical", llvm.Void(), args...)
		ir.CallNamed(llvm.Before(done.First()), m, "__kmpc_end_critical", llvm.Void(), args...)
		branch, buffer := call.Block().Terminator(), call.Operand(1)
		llvm.Before(branch).Jump(update)
		branch.Delete()
		ir.Replace(call, llvm.Int32(1))
		// The kernel now has no reduction buffer to look up.
		if buffer.CalleeName() == "__kmpc_reduction_get_fixed_buffer" && !buffer.IsUsed() {
			buffer.Delete()
		}
	}
	return nil
}}

func shufflesDescriptor(helper llvm.Value) bool {
	return helper.Kind() == llvm.FunctionKind && strings.HasPrefix(helper.Name(), "_omp_reduction_shuffle_and_reduce_func") &&
		slices.ContainsFunc(ir.Select(helper, llvm.Alloca), func(alloca llvm.Value) bool { return isDescriptor(alloca.AllocatedType()) })
}

// isDescriptor recognises the fields that start a CFI_cdesc_t (Fortran 2018, 18.5.3) as flang lays it out.
func isDescriptor(t llvm.Type) bool {
	start := []llvm.Type{ir.Ptr(), llvm.Int(64), llvm.Int(32), llvm.Int(8), llvm.Int(8), llvm.Int(8), llvm.Int(8)}
	if t.Kind() != llvm.StructKind || t.Fields() < len(start) {
		return false
	}
	for i, field := range start {
		if t.Field(i) != field {
			return false
		}
	}
	return true
}

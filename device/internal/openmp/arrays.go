package openmp

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// reduceArraysInTurn replaces flang's reductions of arrays and allocatables. The
// helpers that flang 22 writes for them use descriptors that they never fill in,
// so they go unused: each thread adds its copy to the original under a lock.
func reduceArraysInTurn(m llvm.Module, t *target.Traits) {
	var lock llvm.Value
	for _, call := range ir.Calls(m, "__kmpc_nvptx_parallel_reduce_nowait_v2", "__kmpc_nvptx_teams_reduce_nowait_v2") {
		if !slices.ContainsFunc(call.Args(), shufflesDescriptor) {
			continue
		}
		// The branch skips the code that updates the original, for all threads but one.
		branch, successors := call.Block().Terminator(), call.Block().Successors()
		if len(successors) != 2 {
			continue
		}
		if lock == 0 {
			storage := llvm.Array(llvm.Int(32), 8)
			lock = m.AddGlobal("array_reduction_lock", storage, t.GlobalSpace)
			lock.SetInitializer(llvm.Null(storage))
			lock.SetLinkage(llvm.Internal)
		}
		args := []llvm.Value{llvm.Null(ir.Ptr()), llvm.Int32(0), llvm.ConstPointerCast(lock, ir.Ptr())}
		update, done := successors[0], successors[1]
		ir.CallNamed(llvm.Before(call), m, "__kmpc_critical", llvm.Void(), args...)
		ir.CallNamed(llvm.Before(done.First()), m, "__kmpc_end_critical", llvm.Void(), args...)
		llvm.Before(branch).Jump(update)
		branch.Delete()
		buffer := call.Operand(1)
		ir.Replace(call, llvm.Int32(1))
		// The kernel now has no reduction buffer to look up.
		if buffer.Opcode() == llvm.Call && buffer.CalleeName() == "__kmpc_reduction_get_fixed_buffer" && len(buffer.Users()) == 0 {
			buffer.Delete()
		}
	}
}

func shufflesDescriptor(helper llvm.Value) bool {
	if helper.Kind() != llvm.FunctionKind || !strings.HasPrefix(helper.Name(), "_omp_reduction_shuffle_and_reduce_func") {
		return false
	}
	return slices.ContainsFunc(helper.Instructions(), func(inst llvm.Value) bool {
		return inst.Opcode() == llvm.Alloca && strings.HasPrefix(inst.AllocatedType().String(), "{ ptr, i64, i32, i8, i8, i8, i8")
	})
}

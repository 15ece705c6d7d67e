package ir

import "github.com/offcc/offcc/internal/ir/llvm"

// OneThreadUnless has a fork of libomp's start one thread if a condition is 0.
func OneThreadUnless(condition, fork llvm.Value) {
	m, location := fork.Function().Module(), fork.Operand(0)
	b := llvm.Before(If(llvm.Before(fork).Compare(llvm.Equal, condition, llvm.Null(condition.Type())), fork))
	thread := CallNamed(b, m, "__kmpc_global_thread_num", llvm.Int(32), location)
	CallNamed(b, m, "__kmpc_push_num_threads", llvm.Void(), location, thread, llvm.Int32(1))
}

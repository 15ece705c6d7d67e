package compat

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// PrivateArguments repairs the calls that pass memory off the stack as a private pointer.
// Where the stack is an address space of its own, clang passes and returns large
// structures through such pointers, and casts any address to one, though only an
// alloca's survives that. The callees are changed to take generic pointers.
var PrivateArguments = pass.Pass{Name: "widen-private-arguments", When: hasPrivatePointers, Run: func(u *pass.Unit) error {
	m, private := u.Module, llvm.Pointer(u.Target.StackSpace)
	// Repairs replace calls and functions, so the search comes first.
	var casts []llvm.Value
	var signatures []llvm.Type
	for _, fn := range ir.Definitions(m) {
		for _, call := range slices.DeleteFunc(fn.Instructions(), func(inst llvm.Value) bool { return !ir.CallsProgram(inst) }) {
			for i, arg := range call.Args() {
				switch cast := lossyCast(arg, private); {
				case cast == 0, slices.Contains(casts, cast):
				case cast.Kind() == llvm.InstructionKind:
					casts = append(casts, cast)
				case cast == arg && i < len(call.CallType().Params()):
					signatures = append(signatures, call.CallType())
				default:
					return pass.Errorf(call, "passes part of a global variable as a private pointer\nnote: copy it to a local variable first")
				}
			}
		}
	}
	for _, signature := range signatures {
		ir.TakeGenericPointers(m, signature, private)
	}
	for _, cast := range casts {
		ir.MakeGeneric(cast, llvm.Before(cast).Convert(cast.Operand(0), ir.Ptr()))
	}
	return nil
}}

func hasPrivatePointers(u *pass.Unit) bool { return u.Target.StackSpace != 0 }

// lossyCast finds the cast by which a private pointer came from memory that may not be the stack, or gives 0.
func lossyCast(pointer llvm.Value, private llvm.Type) llvm.Value {
	if pointer.Type() != private || ir.Base(pointer).Type() == private {
		return 0
	}
	for pointer.Opcode() != llvm.AddrSpaceCast {
		pointer = pointer.Operand(0)
	}
	return pointer
}

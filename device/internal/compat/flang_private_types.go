package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FlangPrivateTypes clears the memory of private copies of derived types. flang assigns to a firstprivate one without
// initialising it, if its allocatable components are all inside other components, and the assignment frees what it finds there.
var FlangPrivateTypes = pass.Pass{Name: "flang-private-types", Run: func(u *pass.Unit) error {
	m := u.Module
	if !ir.IsFromFlang(m) {
		return nil
	}
	fill := func(object, size llvm.Value) {
		next := object.Next()
		for next.Opcode() == llvm.Alloca {
			next = next.Next()
		}
		ir.CallNamed(llvm.Before(next), m, "llvm.memset.p0.i64", llvm.Void(), object, llvm.Null(llvm.Int(8)), size, llvm.Null(llvm.Int(1)))
	}
	for _, fn := range ir.Definitions(m) {
		copies := privateCopies(fn)
		for _, alloca := range copies {
			if t := alloca.AllocatedType(); t.Kind() == llvm.StructKind && t.StructName() != "" && holdsPointer(t) {
				fill(alloca, llvm.Int64(int64(m.SizeOf(t))))
			}
		}
		// An array's copy is a descriptor of a block of the heap.
		if !slices.ContainsFunc(copies, func(alloca llvm.Value) bool { return describesDerivedArray(alloca.AllocatedType()) }) {
			continue
		}
		for _, call := range ir.Select(fn, llvm.Call) {
			if call.CalleeName() == "malloc" && slices.ContainsFunc(call.Users(), func(user llvm.Value) bool { return describesDerivedArray(user.Type()) }) {
				fill(call, call.Operand(0))
			}
		}
	}
	return nil
}}

// privateCopies lists the variables that flang makes for a function's private and firstprivate clauses.
func privateCopies(fn llvm.Value) []llvm.Value {
	return slices.DeleteFunc(ir.Select(fn, llvm.Alloca), func(v llvm.Value) bool { return !strings.HasPrefix(v.Name(), "omp.private.alloc") })
}

func describesDerivedArray(t llvm.Type) bool { return rankOf(t) > 0 && t.Fields() > descriptorFields }

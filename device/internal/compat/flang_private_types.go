package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FlangPrivateTypes initialises private copies of derived types. flang assigns to a firstprivate one without doing
// that, if its allocatable components are all inside other components, and the assignment frees what it finds there.
var FlangPrivateTypes = pass.Pass{Name: "flang-private-types", Run: func(u *pass.Unit) error {
	if !ir.IsFromFlang(u.Module) {
		return nil
	}
	for _, fn := range ir.Definitions(u.Module) {
		copies := privateCopies(fn)
		for _, alloca := range copies {
			if t := alloca.AllocatedType(); t.Kind() != llvm.StructKind || t.StructName() == "" || !holdsPointer(t) {
				continue
			}
			// A scalar's descriptor is a constant but for its address.
			if made := descriptorsOf(alloca); len(made) > 0 && made[0].Operand(0).IsConstant() && rankOf(made[0].Type()) == 0 {
				next := alloca.Next()
				for next.Opcode() == llvm.Alloca {
					next = next.Next()
				}
				initialise(llvm.Before(next).Duplicate(made[0]))
			}
		}
		// An array's copy is a descriptor of a block of the heap.
		if !slices.ContainsFunc(copies, func(alloca llvm.Value) bool { return describesDerivedArray(alloca.AllocatedType()) }) {
			continue
		}
		for _, call := range ir.Select(fn, llvm.Call) {
			if made := descriptorsOf(call); call.CalleeName() == "malloc" && len(made) == 1 && describesDerivedArray(made[0].Type()) &&
				isPrivateCopy(made[0], copies) {
				initialise(made[0])
			}
			if call.CalleeName() == "_FortranAAssign" && ir.HasPrefix(llvm.Value(call.Block()).Name(), "omp.private.copy", "omp.region.cont") {
				lendType(call, copies)
			}
		}
	}
	return nil
}}

// lendType gives the descriptor that fills a private array that array's type. In a kernel, it would point to the host's description.
func lendType(assign llvm.Value, copies []llvm.Value) {
	to, from := assign.Operand(0), assign.Operand(1)
	if to.Opcode() != llvm.Alloca || from.Opcode() != llvm.Alloca || from.AllocatedType() != to.AllocatedType() || !describesDerivedArray(to.AllocatedType()) ||
		copiedFrom(from).Kind() != llvm.ArgumentKind || !slices.Contains(copies, copiedFrom(copiedFrom(to))) {
		return
	}
	b := llvm.Before(assign)
	field := func(descriptor llvm.Value) llvm.Value {
		return b.GEP(to.AllocatedType(), descriptor, llvm.Int32(0), llvm.Int32(descriptorFields))
	}
	b.Store(b.Load(ir.Ptr(), field(to)), field(from))
}

// copiedFrom gives what a temporary is filled from, or else the temporary.
func copiedFrom(temporary llvm.Value) llvm.Value {
	for _, user := range temporary.Users() {
		if strings.HasPrefix(user.CalleeName(), "llvm.memcpy.") && user.Operand(0) == temporary {
			return user.Operand(1)
		}
	}
	return temporary
}

// isPrivateCopy says whether a descriptor becomes that of a private copy, through the temporary in which flang keeps each.
func isPrivateCopy(descriptor llvm.Value, copies []llvm.Value) bool {
	return slices.ContainsFunc(descriptor.Users(), func(store llvm.Value) bool {
		return store.Opcode() == llvm.Store && slices.ContainsFunc(store.Operand(1).Users(), func(move llvm.Value) bool {
			return strings.HasPrefix(move.CalleeName(), "llvm.memcpy.") && slices.Contains(copies, move.Operand(0)) &&
				ir.HasPrefix(llvm.Value(move.Block()).Name(), "omp.private.init", "omp.region.cont")
		})
	})
}

// descriptorsOf lists the descriptors that are made for the whole of an object.
func descriptorsOf(address llvm.Value) []llvm.Value {
	return slices.DeleteFunc(address.Users(), func(user llvm.Value) bool { return user.Opcode() != llvm.InsertValue || !isDescriptor(user.Type()) })
}

// initialise calls flang's runtime, straight after a descriptor is made.
func initialise(descriptor llvm.Value) {
	fn := descriptor.Function()
	slot := ir.NewAlloca(fn, descriptor.Type(), 8)
	b := llvm.Before(descriptor.Next())
	b.Store(descriptor, slot)
	ir.CallNamed(b, fn.Module(), "_FortranAInitialize", llvm.Void(), slot, llvm.Null(ir.Ptr()), llvm.Int32(0))
}

// privateCopies lists the variables that flang makes for a function's private and firstprivate clauses.
func privateCopies(fn llvm.Value) []llvm.Value {
	return slices.DeleteFunc(ir.Select(fn, llvm.Alloca), func(v llvm.Value) bool { return !strings.HasPrefix(v.Name(), "omp.private.alloc") })
}

func describesDerivedArray(t llvm.Type) bool { return rankOf(t) > 0 && t.Fields() > descriptorFields }

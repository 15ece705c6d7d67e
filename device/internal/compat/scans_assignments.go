package compat

import (
	"regexp"
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// An assignment is clang's code to copy one object to another, with the class's operator=.
type assignment struct {
	to, from llvm.Value
	// steps are the call, and all that makes and destroys its temporaries, if it takes or returns a value.
	steps []llvm.Value
}

var assignmentOperator = regexp.MustCompile(`::operator=[(<]`)

func callsAssignment(inst llvm.Value) bool {
	op := inst.Opcode()
	return (op == llvm.Call || op == llvm.Invoke) && assignmentOperator.MatchString(ir.Demangle(inst.Callee().Name()))
}

// assignmentAt reads the assignment that an instruction is a step of. It gives nil for a copy of bytes, or an unknown form.
func assignmentAt(code listing, step llvm.Value) *assignment {
	call := step
	if !callsAssignment(call) {
		if call = code.next(step, callsAssignment); call == 0 {
			return nil
		}
	}
	a, args := &assignment{steps: []llvm.Value{call}}, call.Args()
	if call.Attr(llvm.OnParam(0), "sret") != 0 {
		a.steps, args = append(a.steps, stepsOn(ir.Base(args[0]))...), args[1:]
	}
	if len(args) < 2 {
		return nil
	}
	a.to, a.from = args[0], args[1]
	if !takesReference.MatchString(ir.Demangle(call.Callee().Name())) {
		temporary := sourceOf(args[1])
		if temporary.Opcode() != llvm.Alloca {
			return nil
		}
		steps := stepsOn(temporary)
		made := code.next(temporary, func(inst llvm.Value) bool { return slices.Contains(steps, inst) })
		if made == call || made == 0 || made.Opcode() == llvm.Store || len(made.Args()) < 2 {
			return nil
		}
		a.from, a.steps = made.Operand(1), append(a.steps, steps...)
	}
	if !slices.Contains(a.steps, step) {
		return nil
	}
	a.steps = slices.DeleteFunc(slices.Clone(code), func(inst llvm.Value) bool { return !slices.Contains(a.steps, inst) })
	return a
}

var takesReference = regexp.MustCompile(`&\)[^()]*$`)

// sourceOf finds the temporary that an argument is the address of, or is loaded from.
func sourceOf(arg llvm.Value) llvm.Value {
	for arg.Opcode() == llvm.Load || arg.Opcode() == llvm.ExtractValue || arg.IsCast() {
		arg = arg.Operand(0)
	}
	return ir.Base(arg)
}

func stepsOn(temporary llvm.Value) (steps []llvm.Value) {
	for _, use := range ir.AddressUses(temporary) {
		if use.User.Opcode() != llvm.Load && !ir.IsMarker(use.User.CalleeName()) {
			steps = append(steps, use.User)
		}
	}
	return steps
}

// outline makes a function of the steps, but for those that only an exception reaches. It gives nil if they use anything else of their own function's.
func (a *assignment) outline() *method {
	helper := ir.Helper(a.steps[0].Function().Module(), "scan.assign", ir.Ptr(), ir.Ptr())
	end, whole := ir.Body(helper), true
	copies := map[llvm.Value]llvm.Value{}
	for i, address := range []llvm.Value{a.to, a.from} {
		copies[address] = llvm.Before(end).Convert(helper.Params()[i], address.Type())
	}
	var copyOf func(llvm.Value) llvm.Value
	copyOf = func(v llvm.Value) llvm.Value {
		switch op := v.Opcode(); {
		case copies[v] != 0:
		case v.IsConstant():
			return v
		case v.Kind() != llvm.InstructionKind, op == llvm.Phi:
			whole = false
			return llvm.Poison(v.Type())
		case op == llvm.Alloca:
			copies[v] = ir.CopyAlloca(v, helper)
		default:
			copies[v] = repeatBefore(end, v, copyOf)
		}
		return copies[v]
	}
	path := normalPath(a.steps[0].Block())
	for _, step := range a.steps {
		if slices.Contains(path, step.Block()) {
			copyOf(step)
		}
	}
	if !whole {
		return nil
	}
	return &method{helper.ValueType(), helper, helper.Params()}
}

// normalPath follows invokes that return.
func normalPath(block llvm.Block) []llvm.Block {
	path := []llvm.Block{block}
	for block.Terminator().Opcode() == llvm.Invoke {
		block = block.Successors()[0]
		path = append(path, block)
	}
	return path
}

// repeatBefore writes an instruction in another function, with its operands replaced, and an invoke as a call.
func repeatBefore(end, inst llvm.Value, replace func(llvm.Value) llvm.Value) llvm.Value {
	isCall, operands := inst.Opcode() == llvm.Call || inst.Opcode() == llvm.Invoke, inst.Operands()
	if isCall {
		operands = inst.Args()
	}
	for i, operand := range operands {
		operands[i] = replace(operand)
	}
	if isCall {
		call := llvm.Before(end).CallAs(inst.CallType(), inst.Callee(), operands...)
		for i := range operands {
			call.AddAttrs(llvm.OnParam(i), inst.Attrs(llvm.OnParam(i))...)
		}
		return call
	}
	copied := llvm.Before(end).Duplicate(inst)
	copied.DropLocation()
	for i, operand := range operands {
		copied.SetOperand(i, operand)
	}
	return copied
}

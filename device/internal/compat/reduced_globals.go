package compat

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// ReducedGlobals has a construct use its private copy of a global variable. Between `declare target` and
// its end, clang makes and combines the copies of a reduction, but the body still names the original.
var ReducedGlobals = pass.Pass{Name: "reduced-globals", Run: func(u *pass.Unit) error {
	starts := ir.Calls(u.Module, "__kmpc_reduce", "__kmpc_reduce_nowait", openmp.RegionReduce, taskCopy)
	seen := map[llvm.Value]bool{}
	for _, start := range starts {
		if fn := start.Function(); !seen[fn] {
			seen[fn] = true
			// An inner reduction comes first, so that its original then becomes the outer one's copy.
			for _, call := range ir.Select(fn, llvm.Call) {
				if name := call.CalleeName(); name == taskCopy {
					useTaskCopy(call)
				} else if name == openmp.RegionReduce || name == "__kmpc_reduce" || name == "__kmpc_reduce_nowait" {
					useThreadCopies(call)
				}
			}
		}
	}
	return nil
}}

// taskCopy gives a task its copy of the variable that is its last argument.
const taskCopy = "__kmpc_task_reduction_get_th_data"

func useTaskCopy(call llvm.Value) {
	code := listing(call.Function().Instructions())
	privatise(code[slices.Index(code, call)+1:], call.Args()[len(call.Args())-1], call)
}

func useThreadCopies(call llvm.Value) {
	const hostList = 4
	list, _ := openmp.ReductionParts(call)
	if call.CalleeName() != openmp.RegionReduce {
		list = call.Operand(hostList)
	}
	for _, private := range ir.ListedCopies(list) {
		code := listing(call.Function().Instructions())
		original := partnerOf(code, call, private)
		if original == 0 {
			continue
		}
		body := code.lifeOf(private, call)
		// The items of a task reduction must go on naming the original.
		if i := slices.IndexFunc(body, calling(modifierStart)); i >= 0 && slices.ContainsFunc(body[:i], func(inst llvm.Value) bool {
			return inst.Opcode() == llvm.Store && ir.Strip(inst.Operand(0)) == private
		}) {
			body = body[i:]
		}
		privatise(body, original, private)
	}
}

// partnerOf finds the original to which a private copy is added after a reduction's call, or gives 0. Its use comes just before the copy's.
func partnerOf(code listing, call, private llvm.Value) llvm.Value {
	switch use := code.next(call, usesLocal(private)); {
	case use == 0:
		return 0
	case use.Opcode() == llvm.Phi && use.Next().Opcode() == llvm.Phi:
		return use.Next().Operand(0)
	case use.Opcode() == llvm.Call || use.Opcode() == llvm.Invoke:
		if i := slices.IndexFunc(use.Args(), func(arg llvm.Value) bool { return ir.Strip(arg) == private }); i > 0 && ir.IsPointer(use.Operand(i-1)) {
			return use.Operand(i - 1)
		}
	default:
		isLoad := func(inst llvm.Value) bool { return inst == call || inst.Opcode() == llvm.Load }
		load := code.previous(use, isLoad)
		if load != call && private.Opcode() == llvm.Alloca && private.AllocatedType().Kind() == llvm.StructKind && private.AllocatedType().StructName() == "" {
			// That was a complex number's second part.
			load = code.previous(load, isLoad)
		}
		if load != call {
			return withoutEmptySteps(load.Operand(0))
		}
	}
	return 0
}

// withoutEmptySteps goes from the address of a complex number's first part, which is computed late, to the number's.
func withoutEmptySteps(address llvm.Value) llvm.Value {
	for address.Opcode() == llvm.GEP && len(address.Operands()) == 3 && address.IndexedType().Kind() == llvm.StructKind && address.Operand(2).IsInt(0) {
		address = address.Operand(0)
	}
	return address
}

// lifeOf lists the instructions from a local's first use, up to an end.
func (l listing) lifeOf(local, end llvm.Value) listing {
	first := slices.IndexFunc(l, usesLocal(local))
	if first < 0 {
		return nil
	}
	return l[first:max(first, slices.Index(l, end))]
}

// privatise has a construct's body use a private copy, if the original is a global variable, a
// part of one, or a section of what one points to. What initialises the copy still reads the original.
func privatise(body listing, original, private llvm.Value) {
	base := ir.Base(original)
	global, indirect := base, base.Opcode() == llvm.Load
	if indirect {
		global = ir.Strip(base.Operand(0))
	}
	if global.Kind() != llvm.GlobalKind || len(body) == 0 || slices.Contains(body, original) {
		return
	}
	isPrivate := func(v llvm.Value) bool { return ir.Base(v) == private }
	// moved gives the address, relative to the copy, that is some bytes from the original's base.
	moved := func(bytes int64, t llvm.Type) llvm.Value {
		b := llvm.Before(body[0])
		if _, lower, exact := ir.Locate(body[0].Function().Module(), original); exact {
			return b.Convert(b.GEP(llvm.Int(8), b.Convert(private, ir.Ptr()), llvm.Int64(bytes-lower)), t)
		}
		offset := b.Binary(llvm.Sub, b.Convert(b.Convert(base, ir.Ptr()), llvm.Int(64)), b.Convert(b.Convert(original, ir.Ptr()), llvm.Int(64)))
		return b.Convert(b.GEP(llvm.Int(8), b.Convert(private, ir.Ptr()), b.Binary(llvm.Add, offset, llvm.Int64(bytes))), t)
	}
	for _, inst := range body {
		operands := inst.Operands()
		if inst.Opcode() == llvm.Phi && inst.Next().Opcode() == llvm.Phi && isPrivate(inst.Next().Operand(0)) ||
			slices.ContainsFunc(operands, isPrivate) && inst.Opcode() != llvm.Store || inst.CalleeName() == taskCopy {
			continue
		}
		if indirect {
			if inst.Opcode() == llvm.Load && ir.Strip(operands[0]) == global && ir.IsPointer(inst) && inst.IsUsed() {
				inst.ReplaceWith(moved(0, inst.Type()))
			}
			continue
		}
		for i, operand := range operands {
			if operand.IsConstant() && ir.IsPointer(operand) {
				if object, bytes, _ := ir.Locate(body[0].Function().Module(), operand); object == global {
					inst.SetOperand(i, moved(bytes, operand.Type()))
				}
			}
		}
	}
}

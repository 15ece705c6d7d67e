package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A taskRepairer holds what the repairs of a module's tasks share.
type taskRepairer struct {
	module llvm.Module
	// fields is privateFields, once a task has needed it.
	fields map[llvm.Type][]llvm.Value
}

// makeRoom moves each firstprivate array of variable length to the end of a task, and leaves its address among the
// variables. clang counts such an array as empty, and then copies it over the other variables and past the end.
func (r *taskRepairer) makeRoom(alloc llvm.Value) {
	sizes, layout := map[int64]llvm.Value{}, llvm.Type(0)
	for _, field := range fieldsUnder(alloc) {
		if size := variableSize(field); size != 0 {
			sizes[indexOf(field)], layout = size, field.IndexedType()
		}
	}
	if layout == 0 {
		return
	}
	if r.fields == nil {
		r.fields = privateFields(r.module)
	}
	moveFields(alloc, layout, sizes, r.fields[layout])
}

func indexOf(field llvm.Value) int64 { index, _ := field.Operand(2).Int(); return index }

// fieldsUnder lists the addresses of private variables that are computed from a task's.
func fieldsUnder(address llvm.Value) (fields []llvm.Value) {
	for _, user := range address.Users() {
		if isPrivateField(user) {
			fields = append(fields, user)
		} else if op := user.Opcode(); op == llvm.GEP || op == llvm.BitCast {
			fields = append(fields, fieldsUnder(user)...)
		}
	}
	return fields
}

// variableSize gives the bytes with which a variable is filled, unless they are constant.
// clang copies an array whole, or finds its end and constructs each element.
func variableSize(address llvm.Value) llvm.Value {
	for _, user := range address.Users() {
		switch op := user.Opcode(); {
		case strings.HasPrefix(user.CalleeName(), "llvm.memcpy.") && user.Operand(0) == address && !user.Operand(2).IsConstant():
			return user.Operand(2)
		case op == llvm.GEP && len(user.Operands()) == 2 && !user.Operand(1).IsConstant():
			count := user.Operand(1)
			return llvm.Before(user).Binary(llvm.Mul, count, llvm.ConstInt(count.Type(), int64(user.Function().Module().SizeOf(user.IndexedType()))))
		case op == llvm.GEP || op == llvm.BitCast:
			if size := variableSize(user); size != 0 {
				return size
			}
		}
	}
	return 0
}

// privateFields lists the addresses of the fields of tasks' private variables, by the type of the whole.
func privateFields(m llvm.Module) map[llvm.Type][]llvm.Value {
	fields := map[llvm.Type][]llvm.Value{}
	for _, fn := range ir.Definitions(m) {
		for _, gep := range slices.DeleteFunc(ir.Select(fn, llvm.GEP), func(gep llvm.Value) bool { return !isPrivateField(gep) }) {
			fields[gep.IndexedType()] = append(fields[gep.IndexedType()], gep)
		}
	}
	return fields
}

// moveFields lays the fields out anew in their old place, with a pointer in that of each array that has a size.
func moveFields(alloc llvm.Value, layout llvm.Type, sizes map[int64]llvm.Value, fields []llvm.Value) {
	m := alloc.Function().Module()
	// clang pads with arrays of negative length, which no code names.
	offsets, end := map[int64]uint64{}, uint64(0)
	slices.SortStableFunc(fields, func(a, b llvm.Value) int { return int(indexOf(a) - indexOf(b)) })
	for _, field := range fields {
		if _, placed := offsets[indexOf(field)]; placed {
			continue
		}
		t := layout.Field(int(indexOf(field)))
		if sizes[indexOf(field)] != 0 {
			t = ir.Ptr()
		}
		// Each keeps as much alignment as the whole has, which is all that clang has relied on.
		offsets[indexOf(field)], end = end, end+(m.SizeOf(t)+copyAlignment-1)&^(copyAlignment-1)
	}
	const sizeArg = 3
	alloc.SetOperand(sizeArg, llvm.Before(alloc).Binary(llvm.Add, alloc.Args()[sizeArg], llvm.Int64(int64(end))))
	for _, field := range fields {
		index := indexOf(field)
		place := llvm.Before(field).GEP(llvm.Int(8), field.Operand(0), llvm.Int64(int64(offsets[index])))
		switch size := sizes[index]; {
		case size == 0:
		case ir.Base(field) != alloc:
			place = llvm.Before(field).Load(ir.Ptr(), place)
		default:
			array := growTask(alloc, recompute(llvm.Before(alloc), size))
			llvm.Before(field).Store(array, place)
			place = array
		}
		ir.Replace(field, place)
	}
}

// recompute builds a product of lengths again. clang multiplies them after it has made the task, but has them from the array's declaration.
func recompute(b llvm.Builder, product llvm.Value) llvm.Value {
	if product.Opcode() != llvm.Mul {
		return product
	}
	return b.Binary(llvm.Mul, recompute(b, product.Operand(0)), recompute(b, product.Operand(1)))
}

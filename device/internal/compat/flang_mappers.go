package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

const mapperPrefix = ".omp_mapper."

// FlangMappers maps an array of a derived type as one block, if the type has no pointers and the program
// gave it no mapper. flang writes a mapper even so, which lists each component of each element.
var FlangMappers = pass.Pass{Name: "flang-flat-types", Run: func(u *pass.Unit) error {
	if !ir.IsFromFlang(u.Module) {
		return nil
	}
	for _, fn := range ir.Definitions(u.Module) {
		if !isNeedlessMapper(fn) {
			keepPadding(fn)
			continue
		}
		for _, store := range fn.Users() {
			if store.Opcode() == llvm.Store {
				store.SetOperand(0, llvm.Null(ir.Ptr()))
			}
		}
	}
	return nil
}}

// keepPadding has a mapper of flang's own make room for all of an element. It stops at the last component, but an assignment does not.
func keepPadding(fn llvm.Value) {
	const baseArg, beginArg, sizeArg = 1, 2, 3
	if !isOwnMapper(fn) {
		return
	}
	for _, push := range ir.Select(fn, llvm.Call) {
		if push.CalleeName() == "__tgt_push_mapper_component" && push.Operand(baseArg).Opcode() == llvm.Phi {
			push.SetOperand(beginArg, push.Operand(baseArg))
			push.SetOperand(sizeArg, llvm.Int64(int64(fn.Module().SizeOf(ir.Select(fn, llvm.GEP)[0].IndexedType()))))
			return
		}
	}
}

func isNeedlessMapper(fn llvm.Value) bool {
	return isOwnMapper(fn) && !holdsPointer(ir.Select(fn, llvm.GEP)[0].IndexedType()) && !slices.ContainsFunc(ir.Select(fn, llvm.Call), func(call llvm.Value) bool {
		return strings.HasPrefix(call.CalleeName(), mapperPrefix) && !isNeedlessMapper(call.Callee())
	})
}

// isOwnMapper tells a mapper that flang has written from the program's. Its first address is that of the array's end.
func isOwnMapper(fn llvm.Value) bool {
	if !strings.HasPrefix(fn.Name(), mapperPrefix) || fn.IsDeclaration() || len(ir.Select(fn, llvm.GEP)) == 0 {
		return false
	}
	// Each component's flags are added to its parent's place in the list. Only flang's own mappers have implicit ones.
	components := 0
	for _, sum := range ir.Select(fn, llvm.Add) {
		number, _ := sum.Operand(0).Int()
		if flags := ir.MapType(number); sum.Operand(1).Opcode() == llvm.Shl && flags&^ir.MapParam != 0 {
			if components++; flags&ir.MapImplicit == 0 {
				return false
			}
		}
	}
	return components > 0
}

func holdsPointer(t llvm.Type) bool {
	if t.Kind() == llvm.ArrayKind {
		return holdsPointer(t.Element())
	}
	for i := 0; t.Kind() == llvm.StructKind && i < t.Fields(); i++ {
		if holdsPointer(t.Field(i)) {
			return true
		}
	}
	return t.Kind() == llvm.PointerKind
}

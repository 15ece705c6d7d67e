package ir

import (
	"strings"

	"github.com/offcc/offcc/internal/ir/llvm"
)

// ListedCopies gives what a reduction's list holds, without casts: the addresses of the private
// copies, and in host IR the length after each that has one at run time. It gives nil if it can't tell.
func ListedCopies(list llvm.Value) []llvm.Value {
	list = Strip(list)
	if list.Opcode() != llvm.Alloca || list.AllocatedType().Kind() != llvm.ArrayKind {
		return nil
	}
	m := list.Function().Module()
	copies, slot := make([]llvm.Value, list.AllocatedType().Len()), int64(m.SizeOf(Ptr()))
	for _, use := range AddressUses(list) {
		if use.User.Opcode() != llvm.Store || use.StoresAddress() {
			continue
		}
		object, offset, exact := Locate(m, use.Operand)
		index := int(offset / slot)
		if !exact || object != list || index < 0 || index >= len(copies) || copies[index] != 0 {
			return nil
		}
		copies[index] = Strip(use.User.Operand(0))
	}
	for _, private := range copies {
		if private == 0 {
			return nil
		}
	}
	return copies
}

// IsOneLocal says whether v is an alloca of one element.
func IsOneLocal(v llvm.Value) bool { return v.Opcode() == llvm.Alloca && v.Operand(0).IsInt(1) }

// LockReduction replaces a call of __kmpc_reduce by taking the reduction's lock, or one of
// __kmpc_end_reduce by releasing it. The caller then adds its own copies to the originals.
func LockReduction(call llvm.Value) {
	routine, result := "__kmpc_end_critical", llvm.Value(0)
	if strings.HasPrefix(call.CalleeName(), "__kmpc_reduce") {
		routine, result = "__kmpc_critical", llvm.Int32(1)
	}
	args := call.Args()
	CallNamed(llvm.Before(call), call.Function().Module(), routine, llvm.Void(), args[0], args[1], args[len(args)-1])
	Replace(call, result)
}

package ir

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/ir/llvm"
)

// MakeGeneric replaces an instruction's pointer, perhaps of the stack's own address
// space, by a generic one, and carries the change through all that uses it. A use
// that needs a stack address and can't be changed fails the link if a kernel reaches it.
func MakeGeneric(old, address llvm.Value) {
	if old.Type() == address.Type() {
		Replace(old, address)
		return
	}
	for old.IsUsed() {
		user := old.Users()[0]
		switch op := user.Opcode(); {
		case op == llvm.AddrSpaceCast:
			Replace(user, llvm.Before(user).Convert(address, user.Type()))
		case op == llvm.GEP:
			MakeGeneric(user, llvm.Before(user).GEP(user.IndexedType(), address, user.Operands()[1:]...))
		case (op == llvm.Load || op == llvm.AtomicRMW || op == llvm.CmpXchg) && user.Operand(0) == old:
			user.SetOperand(0, address)
		case op == llvm.Store && user.Operand(1) == old:
			user.SetOperand(1, address)
		case op == llvm.Store && isNeverRead(user.Operand(1)), IsMarker(user.CalleeName()) && !user.IsUsed():
			user.Delete()
		case strings.HasPrefix(user.CalleeName(), "llvm.mem"):
			retypeMemoryCall(user, old, address)
		case CallsProgram(user) && slices.Contains(user.CallType().Params(), old.Type()) && !slices.Contains(user.Args()[len(user.CallType().Params()):], old):
			TakeGenericPointers(user.Function().Module(), user.CallType(), old.Type())
		default:
			passThroughStack(user, old, address)
		}
	}
	old.Delete()
}

// CallsProgram says whether v is a call of a defined function, or through a pointer.
func CallsProgram(v llvm.Value) bool {
	if v.Opcode() != llvm.Call {
		return false
	}
	kind := v.Callee().Kind()
	return kind != llvm.InlineAsmKind && (kind != llvm.FunctionKind || !v.Callee().IsDeclaration())
}

// isNeverRead recognises the alloca in which clang notes a result's address for debuggers.
func isNeverRead(place llvm.Value) bool {
	alloca := Strip(place)
	return alloca.Opcode() == llvm.Alloca && !slices.ContainsFunc(AddressUses(alloca), func(use Use) bool {
		return use.User.Opcode() != llvm.Store || use.StoresAddress()
	})
}

// retypeMemoryCall replaces a memcpy, memmove or memset by its generic overload.
func retypeMemoryCall(call, old, address llvm.Value) {
	b, args := llvm.Before(call), call.Args()
	name := "llvm." + strings.Split(call.CalleeName(), ".")[1]
	for i, arg := range args {
		if arg == old {
			args[i] = address
		}
		if IsPointer(args[i]) {
			args[i] = b.Convert(args[i], Ptr())
			name += ".p0"
		}
	}
	CallNamed(b, call.Function().Module(), name+"."+args[2].Type().String(), llvm.Void(), args...)
	call.Delete()
}

// passThroughStack lends a library's function a copy on the stack.
func passThroughStack(user, old, address llvm.Value) {
	var size uint64
	if user.Opcode() == llvm.Call && old.Opcode() == llvm.Alloca {
		size, _ = AllocaSize(old)
	}
	stand := llvm.Poison(old.Type())
	if size > 0 {
		stand = Strip(NewAlloca(user.Function(), llvm.Array(llvm.Int(8), size), old.Align()))
		llvm.Before(user).Copy(stand, address, size, old.Align())
		llvm.Before(user.Next()).Copy(address, stand, size, old.Align())
	} else {
		at := user
		for at.Opcode() == llvm.Phi {
			at = at.Next()
		}
		MarkUnsupported(at, "a private pointer to a variable that threads share")
	}
	for i, operand := range user.Operands() {
		if operand == old {
			user.SetOperand(i, stand)
		}
	}
}

// TakeGenericPointers changes each parameter of type private in a signature to a generic
// pointer. It changes all the functions and calls that have the signature, so calls
// through pointers still match. The functions are made anew, with the same instructions.
func TakeGenericPointers(m llvm.Module, signature, private llvm.Type) {
	params := signature.Params()
	var changed []int
	for i, param := range params {
		if param == private {
			params[i], changed = Ptr(), append(changed, i)
		}
	}
	generic := signature.WithParams(params...)
	dropStackAttrs := func(v llvm.Value) {
		for _, i := range changed {
			v.RemoveAttrs(llvm.OnParam(i), "byval", "byref", "sret", "returned")
		}
	}

	var casts []llvm.Value
	for _, old := range Definitions(m) {
		if old.ValueType() != signature {
			continue
		}
		for _, i := range changed {
			if old.Attr(llvm.OnParam(i), "byval") != 0 {
				CopyByValue(old, i)
			}
		}
		fn := MoveBody(old, generic, 0)
		dropStackAttrs(fn)
		for i, param := range old.Params() {
			moved := fn.Params()[i]
			if param.Type() == private {
				moved = llvm.Before(AfterAllocas(fn)).Convert(moved, private)
				casts = append(casts, moved)
			}
			param.ReplaceWith(moved)
		}
		old.ReplaceWith(fn)
		old.Delete()
	}
	for _, fn := range Definitions(m) {
		for _, call := range Select(fn, llvm.Call) {
			if call.CallType() != signature || !CallsProgram(call) {
				continue
			}
			b, args := llvm.Before(call), call.Args()
			for _, i := range changed {
				// A cast to the stack's space keeps only part of an address.
				args[i] = b.Convert(Strip(args[i]), Ptr())
			}
			remade := b.CallAs(generic, call.Callee(), args...)
			remade.SetCallConv(call.CallConv())
			copyAttrs(remade, call, len(args), 0)
			dropStackAttrs(remade)
			Replace(call, remade)
		}
	}
	for _, cast := range casts {
		MakeGeneric(cast, cast.Operand(0))
	}
}

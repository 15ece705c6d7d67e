package openmp

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A variable that is wider than a pointer is captured by address. If it is implicitly
// firstprivate to `target`, each combined construct still starts by making its own copy.

// aliasesOf gives the loads of the variable in which clang saves a pointer parameter. Under -g, it may save one of those again.
func aliasesOf(pointer llvm.Value) (loads []llvm.Value) {
	h, ok := homeOfParam(pointer)
	if !ok || !ir.IsPointer(pointer) || h.address.Opcode() != llvm.Alloca || h.address.AllocatedType().Kind() != llvm.PointerKind {
		return nil
	}
	for _, use := range h.uses() {
		if use.User.Opcode() != llvm.Load {
			continue
		}
		if again := aliasesOf(use.User); again != nil {
			loads = append(loads, again...)
		} else {
			loads = append(loads, use.User)
		}
	}
	return loads
}

// receiverOf finds the parameter by which the next construct gets one of some addresses.
func receiverOf(addresses ...llvm.Value) llvm.Value {
	for _, address := range addresses {
		for _, c := range handoversOf(address) {
			if param := c.fn.Params()[c.param]; c.depth() > 0 {
				return inDebugBody(param)
			}
		}
	}
	return 0
}

// inDebugBody gives the parameter that holds the same in the function with the code.
func inDebugBody(param llvm.Value) llvm.Value {
	fn := param.Owner()
	if body := DebugBody(fn).Params(); len(body) == len(fn.Params()) {
		return body[slices.Index(fn.Params(), param)]
	}
	return param
}

// copyOf finds the local to which a function copies what a parameter points to, if it does no more with that.
func copyOf(param llvm.Value) (local llvm.Value, copying []llvm.Value) {
	if param == 0 {
		return 0, nil
	}
	for _, alias := range aliasesOf(param) {
		for _, use := range ir.AddressUses(alias) {
			var to llvm.Value
			switch user, next := use.User, use.User.Users(); {
			case ir.HasPrefix(user.CalleeName(), "llvm.memcpy.") && user.Operand(1) == use.Operand:
				to, copying = user.Operand(0), append(copying, user)
			case user.Opcode() == llvm.Load && len(next) == 1 && next[0].Opcode() == llvm.Store && next[0].Operand(0) == user:
				to, copying = next[0].Operand(1), append(copying, next[0], user)
			default:
				return 0, nil
			}
			if to = ir.Base(to); !isKernelsOwn(to) || local != 0 && local != to {
				return 0, nil
			}
			local = to
		}
	}
	return local, copying
}

func isCopiedByConstruct(param llvm.Value) bool {
	local, _ := copyOf(receiverOf(aliasesOf(inDebugBody(param))...))
	return local != 0
}

// copyOnce has a kernel make the one copy that some levels of constructs then share, and gives that copy.
func copyOnce(kernel llvm.Value, place, levels int) llvm.Value {
	param := inDebugBody(kernel.Params()[place])
	aliases := aliasesOf(param)
	receiver := receiverOf(aliases...)
	local, copying := copyOf(receiver)
	if local == 0 {
		return 0
	}
	size, align := uint64(0), uint64(heapAlign)
	if local.Opcode() == llvm.Alloca {
		size, _ = ir.AllocaSize(local)
		align = local.Align()
	} else if bytes, constant := local.Operand(0).Int(); constant {
		size = uint64(bytes)
	}
	if size == 0 {
		return 0
	}
	own := ir.NewAlloca(param.Owner(), llvm.Array(llvm.Int(8), size), align)
	llvm.Before(firstStore(param)).Copy(own, param, size, 1)
	for _, alias := range aliases {
		ir.Replace(alias, llvm.Before(alias).Convert(own, alias.Type()))
	}
	for ; levels > 0 && local != 0; levels-- {
		next := receiverOf(local)
		for _, inst := range copying {
			inst.Delete()
		}
		replaceHome(local, llvm.Before(ir.AfterAllocas(receiver.Owner())).Convert(receiver, ir.Ptr()))
		receiver = next
		local, copying = copyOf(receiver)
	}
	return ir.Strip(own)
}

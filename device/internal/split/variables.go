package split

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// referenceSuffix ends the entry of a `link` variable, or of any variable under
// unified shared memory. It names a pointer that the runtime fills in.
const referenceSuffix = "_decl_tgt_ref_ptr"

// exportVariable gives the device the symbol that a variable's entry names.
func exportVariable(m llvm.Module, e entry) {
	ir.AddExport(m, ir.Export{Name: e.name, Flags: e.flags})
	host := ir.Strip(e.address)
	switch {
	case e.flags&ir.IndirectFlag != 0:
		holder := m.AddGlobal(e.name, ir.Ptr(), 0)
		holder.SetInitializer(host)
		holder.SetReadOnly(true)
		holder.SetLinkage(llvm.WeakODR)
	case host.Kind() != llvm.GlobalKind || host.IsDeclaration():
	case strings.HasSuffix(e.name, referenceSuffix):
		variable := ir.Strip(host.Initializer())
		host.SetInitializer(llvm.Null(ir.Ptr()))
		if variable.Kind() == llvm.GlobalKind {
			reachThrough(variable, variable, host)
		}
	case host.Linkage().IsLocal():
		host.SetName(e.name)
		host.SetLinkage(llvm.External)
	}
}

// reachThrough makes the code that uses a constant, which is or contains
// variable, load the variable's address from reference instead.
func reachThrough(constant, variable, reference llvm.Value) {
	for _, user := range constant.Users() {
		if user.Kind() == llvm.ExpressionKind {
			reachThrough(user, variable, reference)
		}
		if user.Kind() != llvm.InstructionKind {
			continue
		}
		for i, operand := range user.Operands() {
			if operand != constant {
				continue
			}
			at := user
			if user.Opcode() == llvm.Phi {
				at = user.IncomingBlock(i).Terminator()
			}
			b := llvm.Before(at)
			user.SetOperand(i, recompute(b, constant, variable, b.Load(ir.Ptr(), reference)))
		}
	}
}

// recompute builds a constant expression as instructions, with address for variable.
func recompute(b llvm.Builder, constant, variable, address llvm.Value) llvm.Value {
	if constant == variable {
		return address
	}
	if constant.Kind() != llvm.ExpressionKind {
		return constant
	}
	operands := constant.Operands()
	for i, operand := range operands {
		operands[i] = recompute(b, operand, variable, address)
	}
	switch op := constant.Opcode(); {
	case op == llvm.GEP:
		return b.GEP(constant.IndexedType(), operands[0], operands[1:]...)
	case len(operands) == 1:
		return b.Cast(op, operands[0], constant.Type())
	default:
		return b.Binary(op, operands[0], operands[1])
	}
}

// keepDeviceConstructors cuts the module's constructors down to those of the
// variables that have entries.
func keepDeviceConstructors(m llvm.Module, entries []entry) {
	var constructors []llvm.Value
	for _, fn := range ir.Definitions(m) {
		if strings.HasPrefix(fn.Name(), "__cxx_global_var_init") && slices.ContainsFunc(entries, func(e entry) bool {
			return e.size > 0 && initialises(fn, ir.Strip(e.address))
		}) {
			const defaultPriority = 65535
			constructors = append(constructors, llvm.ConstStruct(llvm.Int32(defaultPriority), fn, llvm.Null(ir.Ptr())))
		}
	}
	ir.DeleteGlobals(m, "llvm.global_ctors", "llvm.global_dtors", "llvm.global.annotations")
	if len(constructors) > 0 {
		list := llvm.ConstArray(constructors[0].Type(), constructors...)
		global := m.AddGlobal("llvm.global_ctors", list.Type(), 0)
		global.SetInitializer(list)
		global.SetLinkage(llvm.Appending)
	}
}

// initialises says whether fn writes variable, or constructs it as `this`.
func initialises(fn, variable llvm.Value) bool {
	return variable.Kind() == llvm.GlobalKind && slices.ContainsFunc(ir.AddressUses(variable), func(use ir.Use) bool {
		if use.User.Kind() != llvm.InstructionKind || use.User.Function() != fn {
			return false
		}
		switch use.User.Opcode() {
		case llvm.Store:
			return !use.StoresAddress()
		case llvm.Call, llvm.Invoke:
			return use.User.Operand(0) == use.Operand
		}
		return false
	})
}

// Package ir holds the small analyses and rewrites that the split and the
// device link share. Like package llvm, it is for one goroutine.
package ir

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/offcc/offcc/debug/upgrade"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// Read parses and verifies a file of text or bitcode, which may be old.
func Read(path string) (llvm.Module, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	return Parse(data, path)
}

// Parse is Read for bytes in hand.
func Parse(data []byte, name string) (llvm.Module, error) {
	if upgrade.Needed(data) {
		text, err := upgrade.IR(data, name, llvm.Reprint)
		if err != nil {
			return 0, err
		}
		data = []byte(text)
	}
	m, err := llvm.Parse(bytes.TrimPrefix(data, []byte("\ufeff")), name)
	if err != nil {
		return 0, err
	}
	if err := m.Verify(); err != nil {
		return 0, fmt.Errorf("%s: invalid IR: %w", name, err)
	}
	return m, nil
}

// Ptr is the generic pointer type.
func Ptr() llvm.Type { return llvm.Pointer(0) }

// Definitions lists the functions that have bodies.
func Definitions(m llvm.Module) []llvm.Value {
	return slices.DeleteFunc(m.Functions(), llvm.Value.IsDeclaration)
}

// IsIntrinsic says whether a name is reserved for LLVM.
func IsIntrinsic(name string) bool { return strings.HasPrefix(name, "llvm.") }

// CallsOf lists the direct calls of a function.
func CallsOf(fn llvm.Value) []llvm.Value {
	var calls []llvm.Value
	seen := map[llvm.Value]bool{}
	for _, user := range fn.Users() {
		if user.Opcode() == llvm.Call && user.Callee() == fn && !seen[user] {
			seen[user] = true
			calls = append(calls, user)
		}
	}
	return calls
}

// Calls lists the direct calls of the named functions.
func Calls(m llvm.Module, names ...string) []llvm.Value {
	var calls []llvm.Value
	for _, name := range names {
		if fn := m.Function(name); fn != 0 {
			calls = append(calls, CallsOf(fn)...)
		}
	}
	return calls
}

// LoopVariants gives the four names of a loop entry point, one for each counter type.
func LoopVariants(stem string) []string {
	return []string{stem + "_4", stem + "_4u", stem + "_8", stem + "_8u"}
}

// CallNamed calls a function, declaring it from the arguments' types if need be.
func CallNamed(b llvm.Builder, m llvm.Module, name string, result llvm.Type, args ...llvm.Value) llvm.Value {
	params := make([]llvm.Type, len(args))
	for i, arg := range args {
		params[i] = arg.Type()
	}
	return b.Call(m.Declare(name, llvm.Signature(result, params...)), args...)
}

// Replace puts a value in the place of an instruction.
func Replace(inst, with llvm.Value) {
	// Debug records don't count as uses.
	if inst.IsUsed() || with != 0 && with.Type() == inst.Type() {
		inst.ReplaceWith(with)
	}
	inst.Delete()
}

// Redirect replaces a call by one of callee, converting integers and pointers
// that differ in type. It reports whether they all could be.
func Redirect(call, callee llvm.Value, args []llvm.Value) bool {
	params := callee.ValueType().Params()
	if len(args) < len(params) || len(args) > len(params) && !callee.ValueType().IsVariadic() {
		return false
	}
	b := llvm.Before(call)
	for i, param := range params {
		if args[i] = b.Convert(args[i], param); args[i] == 0 {
			return false
		}
	}
	result := b.Call(callee, args...)
	if call.IsUsed() {
		if result = b.Convert(result, call.Type()); result == 0 {
			return false
		}
	}
	Replace(call, result)
	return true
}

// Strip looks through casts between pointer types.
func Strip(v llvm.Value) llvm.Value {
	for v.Opcode() == llvm.AddrSpaceCast || v.Opcode() == llvm.BitCast {
		v = v.Operand(0)
	}
	return v
}

// Base looks through casts and address arithmetic.
func Base(v llvm.Value) llvm.Value {
	for v = Strip(v); v.Opcode() == llvm.GEP; {
		v = Strip(v.Operand(0))
	}
	return v
}

// A Use is an instruction with one of its operands.
type Use struct{ User, Operand llvm.Value }

// AddressUses lists the uses of an address, and of those computed from it.
func AddressUses(address llvm.Value) []Use {
	var uses []Use
	seen := map[llvm.Value]bool{address: true}
	for work := []llvm.Value{address}; len(work) > 0; work = work[1:] {
		for _, user := range work[0].Users() {
			switch user.Opcode() {
			case llvm.GEP, llvm.AddrSpaceCast, llvm.BitCast, llvm.Phi, llvm.Select:
				if !seen[user] {
					seen[user] = true
					work = append(work, user)
				}
			default:
				uses = append(uses, Use{user, work[0]})
			}
		}
	}
	return uses
}

// StoresAddress says whether the use stores the address itself somewhere.
func (u Use) StoresAddress() bool {
	return u.User.Opcode() == llvm.Store && u.User.Operand(0) == u.Operand
}

// Slot makes a stack slot at a function's entry, and gives its generic address.
func Slot(fn llvm.Value, t llvm.Type, align uint64) llvm.Value {
	b := llvm.Before(fn.Entry().First())
	slot := b.Alloca(t, 0)
	slot.SetAlign(max(align, slot.Align()))
	return b.Convert(slot, Ptr())
}

// CopySlot makes an alloca like one of fixed size, at the start of a function.
func CopySlot(slot, into llvm.Value) llvm.Value {
	t := slot.AllocatedType()
	if count, _ := slot.Operand(0).Int(); count != 1 {
		t = llvm.Array(t, uint64(count))
	}
	copied := llvm.Before(into.Entry().First()).Alloca(t, 0)
	copied.SetAlign(max(slot.Align(), copied.Align()))
	copied.SetName(slot.Name())
	return copied
}

// HoistSlot moves an alloca of fixed size to the start of its function.
func HoistSlot(slot llvm.Value) llvm.Value {
	hoisted := CopySlot(slot, slot.Function())
	Replace(slot, hoisted)
	return hoisted
}

// AfterSlots is a function's first instruction that doesn't set up a fixed slot.
func AfterSlots(fn llvm.Value) llvm.Value {
	first := fn.Entry().First()
	for slot := Strip(first); slot.Opcode() == llvm.Alloca && slot.Operand(0).IsConstant(); slot = Strip(first) {
		first = first.Next()
	}
	return first
}

// CopyParam has a function work on its own copy of a structure that lies on
// its caller's stack, and gives the new alloca. attr is byval or sret.
func CopyParam(fn llvm.Value, i int, attr string) llvm.Value {
	m, param, t := fn.Module(), fn.Params()[i], fn.Attr(llvm.OnParam(i), attr).Type()
	align := m.AlignOf(t)
	if stated := fn.Attr(llvm.OnParam(i), "align"); stated != 0 {
		align = stated.Number()
	}
	own := Slot(fn, t, align)
	if own.Type() != param.Type() {
		own = Strip(own)
	}
	param.ReplaceWith(own)
	if attr == "byval" {
		llvm.Before(AfterSlots(fn)).Copy(own, param, m.SizeOf(t), align)
		return Strip(own)
	}
	for _, exit := range Returns(fn) {
		llvm.Before(exit).Copy(param, own, m.SizeOf(t), align)
	}
	return Strip(own)
}

// Returns lists a function's return instructions.
func Returns(fn llvm.Value) []llvm.Value {
	var returns []llvm.Value
	for _, block := range fn.Blocks() {
		if last := block.Terminator(); last.Opcode() == llvm.Ret {
			returns = append(returns, last)
		}
	}
	return returns
}

// SlotSize is the size of an alloca, if it is a constant.
func SlotSize(slot llvm.Value) (uint64, bool) {
	count, ok := slot.Operand(0).Int()
	return uint64(count) * slot.Function().Module().SizeOf(slot.AllocatedType()), ok
}

// Helper adds an internal function that will be inlined, with an empty entry block.
func Helper(m llvm.Module, name string, params ...llvm.Type) llvm.Value {
	fn := m.AddFunction(name, llvm.Signature(llvm.Void(), params...))
	fn.SetLinkage(llvm.Internal)
	fn.AddAttrs(llvm.OnFunction, llvm.NewAttr("alwaysinline"), llvm.NewAttr("convergent"), llvm.NewAttr("nounwind"))
	fn.AddBlock("entry")
	return fn
}

// Body starts a helper's one block with a return, and gives that return.
func Body(helper llvm.Value) llvm.Value { return llvm.AtEnd(helper.Entry()).Return() }

// MoveGlobals puts the globals of address space 0 in another.
func MoveGlobals(m llvm.Module, space llvm.AddrSpace) {
	if space == 0 {
		return
	}
	for _, old := range m.Globals() {
		if old.Type().Space() == 0 && !IsIntrinsic(old.Name()) && !old.IsThreadLocal() {
			RemakeGlobal(old, old.ValueType(), space, old.Initializer())
		}
	}
}

// RemakeGlobal replaces a variable by one of another type or address space.
func RemakeGlobal(old llvm.Value, t llvm.Type, space llvm.AddrSpace, init llvm.Value) {
	name := old.Name()
	old.SetName("")
	remade := old.Module().AddGlobal(name, t, space)
	remade.SetInitializer(init)
	remade.SetReadOnly(old.IsReadOnly())
	remade.CopyTraits(old)
	old.ReplaceWith(llvm.ConstPointerCast(remade, old.Type()))
	old.Delete()
}

// StringGlobal adds a C string, and gives its generic address.
func StringGlobal(m llvm.Module, text string, space llvm.AddrSpace) llvm.Value {
	content := llvm.ConstString(text)
	global := m.AddGlobal(".str", content.Type(), space)
	global.SetInitializer(content)
	global.SetReadOnly(true)
	global.SetLinkage(llvm.Private)
	return llvm.ConstPointerCast(global, Ptr())
}

// DeleteGlobals removes the unused global variables whose names start with a prefix.
func DeleteGlobals(m llvm.Module, prefixes ...string) {
	for _, global := range m.Globals() {
		name := global.Name()
		if slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) }) && !global.IsUsed() {
			global.Delete()
		}
	}
}

// DropKeepLists removes the lists that protect symbols from removal.
func DropKeepLists(m llvm.Module) { DeleteGlobals(m, "llvm.used", "llvm.compiler.used") }

// RunPasses runs passes that need no target.
func RunPasses(m llvm.Module, pipeline string) error { return llvm.Machine(0).Run(m, pipeline) }

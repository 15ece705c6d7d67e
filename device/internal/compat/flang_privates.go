package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FlangPrivates marks the items from which a kernel makes the private copies of a target construct.
//
// flang maps each original. So a kernel would start from the device's value of a variable that is mapped
// already, and would look for allocatable components in the host's memory. The runtime gives a marked item
// a fresh copy, components included. Such items have neither a name nor the implicit flag.
var FlangPrivates = pass.Pass{Name: "flang-target-privates", Run: func(u *pass.Unit) error {
	if !ir.IsFromFlang(u.Module) {
		return nil
	}
	for _, list := range launchLists(u.Module) {
		if kernel := list.kernel(); kernel != 0 && list.names != 0 && len(privateCopies(kernel)) > 0 {
			markPrivates(kernel, list.flags, list.names)
		}
	}
	return nil
}}

// pointerParams are those that stand for items. The others are values that the host has worked out, such as a loop's bounds.
func pointerParams(kernel llvm.Value) []llvm.Value {
	return slices.DeleteFunc(kernel.Params(), func(v llvm.Value) bool { return !ir.IsPointer(v) })
}

func markPrivates(kernel, flags, namesGlobal llvm.Value) {
	types, params := ir.MapTypes(flags), pointerParams(kernel)
	names := make([]llvm.Value, len(types))
	for i := range names {
		names[i] = namesGlobal.Initializer().Element(i)
	}
	for head, t := range types {
		if t&ir.MapParam == 0 || len(params) == 0 {
			continue
		}
		param, group := params[0], []int{head}
		params = params[1:]
		// The split tells a scalar's value from the address in has_device_addr by this flag.
		if t&ir.MapLiteral != 0 && t&ir.MapTo != 0 {
			ir.SetElement(flags, head, t|ir.MapImplicit)
		}
		for i, member := range types {
			if member.Parent() == head {
				group = append(group, i)
			}
		}
		if slices.ContainsFunc(group, func(i int) bool {
			return types[i]&(ir.MapImplicit|ir.MapLiteral|ir.MapSnapshot) != 0 || !isUnnamed(names[i])
		}) {
			continue
		}
		for _, i := range group {
			ir.SetElement(flags, i, types[i]|ir.MapSnapshot)
		}
		if description := typeDescription(param); len(group) == 1 && description != 0 {
			names[head] = description
			ir.SetElement(flags, head, t|ir.MapSnapshot|ir.MapTyped)
		}
	}
	namesGlobal.SetInitializer(llvm.ConstArray(ir.Ptr(), names...))
}

// isUnnamed reads an item's ";file;name;line;column;;".
func isUnnamed(name llvm.Value) bool {
	if name.Kind() != llvm.GlobalKind {
		return false
	}
	text, _ := name.Initializer().Bytes()
	parts := strings.Split(text, ";")
	return len(parts) > 6 && parts[len(parts)-5] == "unknown"
}

// typeDescription finds the derived type of a variable, in a descriptor that is made for it. It gives 0 for none.
func typeDescription(variable llvm.Value) llvm.Value {
	isDescription := func(v llvm.Value) bool { return v.Kind() == llvm.GlobalKind && strings.Contains(v.Name(), "XdtX") }
	for _, made := range variable.Users() {
		if made.Opcode() != llvm.InsertValue || !isDescriptor(made.Type()) {
			continue
		}
		// The descriptor of a global is made field by field, starting with its address.
		for len(made.Users()) == 1 && made.Users()[0].Opcode() == llvm.InsertValue {
			made = made.Users()[0]
		}
		for ; made.Opcode() == llvm.InsertValue; made = made.Operand(0) {
			if isDescription(made.Operand(1)) {
				return made.Operand(1)
			}
		}
		if i := slices.IndexFunc(made.Operands(), isDescription); made.IsConstant() && i >= 0 {
			return made.Operand(i)
		}
	}
	return 0
}

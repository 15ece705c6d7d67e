package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// ClassArguments passes by address the classes that have constructors or destructors, as the C++ ABI requires.
// For NVPTX, clang passes them byval. The callee then gets a copy of the bytes, whose pointers lead into
// the caller's temporary, and the caller destroys a temporary that has seen none of the callee's changes.
var ClassArguments = pass.Pass{Name: "pass-classes-by-address", When: pass.OnGPU, Run: func(u *pass.Unit) error {
	type argument struct {
		call  llvm.Value
		place int
		t     llvm.Type
	}
	m := u.Module
	var arguments []argument
	classes := map[llvm.Type]bool{}
	for _, fn := range ir.Definitions(m) {
		for _, call := range slices.DeleteFunc(fn.Instructions(), func(inst llvm.Value) bool { return !ir.CallsProgram(inst) }) {
			for i := range min(len(call.Args()), len(call.CallType().Params())) {
				if byValue := call.Attr(llvm.OnParam(i), "byval"); byValue != 0 {
					arguments = append(arguments, argument{call, i, byValue.Type()})
					classes[byValue.Type()] = classes[byValue.Type()] || isClassTemporary(call.Operand(i), call)
				}
			}
		}
	}
	for _, a := range arguments {
		if !classes[a.t] {
			continue
		}
		// C may pass a variable itself, and rely on the copy. A thunk passes on its own parameter.
		arg, caller := a.call.Operand(a.place), a.call.Function()
		if !isClassTemporary(arg, a.call) && (arg.Kind() != llvm.ArgumentKind || !isMangled(caller.Name())) {
			align := m.AlignOf(a.t)
			if stated := a.call.Attr(llvm.OnParam(a.place), "align"); stated != 0 {
				align = stated.Number()
			}
			own := ir.NewAlloca(caller, a.t, align)
			b := llvm.Before(a.call)
			b.Copy(own, arg, m.SizeOf(a.t), align)
			a.call.SetOperand(a.place, b.Convert(own, arg.Type()))
		}
		a.call.RemoveAttrs(llvm.OnParam(a.place), "byval")
	}
	for _, fn := range ir.Definitions(m) {
		for i := range fn.Params() {
			if byValue := fn.Attr(llvm.OnParam(i), "byval"); byValue != 0 && classes[byValue.Type()] && !fn.CallConv().IsKernel() {
				fn.RemoveAttrs(llvm.OnParam(i), "byval")
			}
		}
	}
	return nil
}}

func isMangled(name string) bool { return strings.HasPrefix(name, "_Z") }

// isClassTemporary says whether C++ code constructs or destroys a call's argument. C++ always passes
// a temporary, which no other call sees; and NVPTX returns in memory only what must not be moved.
func isClassTemporary(arg, call llvm.Value) bool {
	return ir.Strip(arg).Opcode() == llvm.Alloca && slices.ContainsFunc(ir.AddressUses(ir.Strip(arg)), func(use ir.Use) bool {
		user := use.User
		return user != call && user.Opcode() == llvm.Call && user.Operand(0) == use.Operand && user.Attr(llvm.OnParam(0), "byval") == 0 &&
			(isMangled(user.CalleeName()) || user.Attr(llvm.OnParam(0), "sret") != 0 && isMangled(call.CalleeName()))
	})
}

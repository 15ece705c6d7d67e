package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// StaticGuards has one thread initialise each local static while the others wait, as C++ requires.
// For NVPTX, clang's driver turns that off, and leaves a plain flag that every thread may find clear.
var StaticGuards = pass.Pass{Name: "guard-local-statics", When: pass.OnGPU, Run: func(u *pass.Unit) error {
	m, word := u.Module, llvm.Int(64)
	for _, guard := range m.Globals() {
		name, uses := guard.Name(), ir.AddressUses(guard)
		if !strings.HasPrefix(name, "_ZGVZ") || guard.IsDeclaration() || guard.IsThreadLocal() ||
			slices.ContainsFunc(uses, func(use ir.Use) bool { return use.User.Opcode() == llvm.Call }) {
			continue
		}
		for _, use := range uses {
			inst := use.User
			switch op := inst.Opcode(); {
			case op == llvm.Load && inst.Type().Kind() == llvm.IntKind:
				b := llvm.Before(inst)
				initialises := ir.CallNamed(b, m, "__cxa_guard_acquire", llvm.Int(32), b.Convert(use.Operand, ir.Ptr()))
				ir.Replace(inst, b.Convert(b.Compare(llvm.Equal, initialises, llvm.Int32(0)), inst.Type()))
			case op == llvm.Store && !use.StoresAddress():
				b := llvm.Before(inst)
				ir.CallNamed(b, m, "__cxa_guard_release", llvm.Void(), b.Convert(use.Operand, ir.Ptr()))
				inst.Delete()
			case inst.Kind() == llvm.InstructionKind:
				return pass.Errorf(inst, "uses the %s in a way that can't be made safe for threads", ir.Demangle(name))
			}
		}
		ir.RemakeGlobal(guard, word, guard.Type().Space(), llvm.Null(word))
		m.Global(name).SetAlign(m.AlignOf(word))
	}
	return nil
}}

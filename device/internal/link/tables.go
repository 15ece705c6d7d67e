package link

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FillTables serves the missing symbols that only virtual tables and type
// information name: a class may have host-only methods that no region calls.
// Such a method becomes one that fails by name.
var FillTables = pass.Pass{Name: "fill-tables", When: pass.OnGPU, Run: fillTables}

func fillTables(u *pass.Unit) error {
	m := u.Module
	for _, symbol := range undefined(u) {
		if !onlyInTables(symbol) {
			continue
		}
		if symbol.Kind() != llvm.FunctionKind {
			symbol.ReplaceWith(llvm.Null(symbol.Type()))
			continue
		}
		message := ir.StringGlobal(m, "device code called "+ir.Demangle(symbol.Name())+", which only the host has", u.Target.GlobalSpace)
		symbol.SetLinkage(llvm.Internal)
		b := llvm.AtEnd(symbol.AddBlock("entry"))
		ir.CallNamed(b, m, "__offcc_fail", llvm.Void(), message)
		b.Unreachable()
	}
	return nil
}

func onlyInTables(v llvm.Value) bool {
	return !slices.ContainsFunc(v.Users(), func(user llvm.Value) bool {
		switch user.Kind() {
		case llvm.InstructionKind, llvm.FunctionKind:
			return true
		case llvm.GlobalKind:
			// C++ spells its tables _ZT; flang's derived types are read-only _Q variables.
			name := user.Name()
			return !strings.HasPrefix(name, "_ZT") && (!strings.HasPrefix(name, "_Q") || !user.IsReadOnly())
		}
		return !onlyInTables(user)
	})
}

package codegen

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// OrderGlobals puts each variable after those whose addresses it holds, as PTX requires. LLVM would
// do that itself, but in the order of addresses in its own memory, which differs from run to run.
var OrderGlobals = pass.Pass{Name: "order-globals", Run: func(u *pass.Unit) error {
	var holders []llvm.Value
	seen, several := map[llvm.Value]bool{}, false
	var visit func(global llvm.Value)
	visit = func(global llvm.Value) {
		if seen[global] || global.IsDeclaration() || strings.HasPrefix(global.Name(), "llvm.") {
			return
		}
		seen[global] = true
		named := globalsIn(global.Initializer())
		for _, other := range named {
			visit(other)
		}
		if several = several || len(named) > 1; len(named) > 0 {
			holders = append(holders, global)
		}
	}
	for _, global := range u.Module.Globals() {
		visit(global)
	}
	if several {
		for _, global := range holders {
			// That moves it to the end.
			ir.RemakeGlobal(global, global.ValueType(), global.Type().Space(), global.Initializer())
		}
	}
	return nil
}}

func globalsIn(constant llvm.Value) []llvm.Value {
	parts := ir.Reach([]llvm.Value{constant}, func(v llvm.Value) []llvm.Value {
		if v.Kind() == llvm.GlobalKind || v.Kind() == llvm.FunctionKind {
			return nil
		}
		return v.Operands()
	})
	return slices.DeleteFunc(parts, func(v llvm.Value) bool { return v.Kind() != llvm.GlobalKind })
}

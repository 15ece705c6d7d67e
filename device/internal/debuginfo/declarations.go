package debuginfo

import (
	"cmp"
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/irtext"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// Declarations gives each variable one declaration, of its storage itself and
// with no address space. The optimiser and the back end follow no other.
var Declarations = pass.Pass{Name: "debug-declarations", When: Present, Run: func(u *pass.Unit) error {
	storage := map[int]irtext.Operand{}
	for i, r := range records(u.Module) {
		if declared := r.Declared(); declared != 0 {
			if base := ir.Strip(declared); base != declared && (base.Opcode() == llvm.Alloca || isShared(base)) {
				storage[i] = operand(base)
			}
		}
	}
	return Edit(u, func(l *irtext.Listing) {
		all := l.Records()
		for i, r := range all {
			r.Operand = cmp.Or(storage[i], r.Operand)
			r.Expression, r.AddressExpression = r.Expression.WithoutSpaces(), r.AddressExpression.WithoutSpaces()
		}
		for attached := range l.Nodes("DIGlobalVariableExpression") {
			if e, ok := irtext.ParseExpression(attached.Get("expr")); ok {
				attached.Set("expr", e.WithoutSpaces().String())
			}
		}
		dropStaleDeclarations(slices.DeleteFunc(all, func(r *irtext.Record) bool { return r.Kind != irtext.DbgDeclare }))
	})
}}

// dropStaleDeclarations keeps each variable's last declaration, where LLVM would
// keep the first. Move adds a second one. So does clang for a loop's counter,
// which it first uses to test whether the loop runs at all.
func dropStaleDeclarations(declarations []*irtext.Record) {
	type instance struct {
		variable, inlinedAt *irtext.Node
		fragment            irtext.Fragment
	}
	declared := map[instance]bool{}
	for _, r := range slices.Backward(declarations) {
		if key := (instance{r.Variable, r.Location.Follow("inlinedAt"), r.Expression.Fragment}); !r.Operand.IsUndefined() {
			r.Deleted, declared[key] = declared[key], true
		}
	}
	for _, r := range declarations {
		if r.Operand.IsUndefined() {
			r.Deleted = declared[instance{variable: r.Variable, inlinedAt: r.Location.Follow("inlinedAt")}]
		}
	}
}

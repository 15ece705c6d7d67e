package compat

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// ConstantItems keeps the runtime from copying a constant back, to memory that can't be written. clang asks
// for that under `tofrom`, which defaultmap(tofrom: scalar) gives even to the `const int` that bounds a loop.
var ConstantItems = pass.Pass{Name: "constant-items", Run: func(u *pass.Unit) error {
	for _, list := range itemLists(u.Module) {
		for i, t := range list.types {
			if t&ir.MapFrom == 0 || list.begins[i] == 0 {
				continue
			}
			if variable := objectOf(list.begins[i].Operand(0)); variable.Kind() == llvm.GlobalKind && variable.IsReadOnly() {
				ir.SetElement(list.flags, i, t&^ir.MapFrom)
			}
		}
	}
	return nil
}}

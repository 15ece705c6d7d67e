package compat

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FalseGroupMarker is the symbol of a function that an amended source calls first in a taskgroup that is there only for clang's sake.
const FalseGroupMarker = "offcc.false_group"

// FalseGroups removes those taskgroups, so that nothing waits at their ends.
var FalseGroups = pass.Pass{Name: "remove-false-groups", When: func(u *pass.Unit) bool { return u.Module.Function(FalseGroupMarker) != 0 }, Run: func(u *pass.Unit) error {
	const opens, closes = "__kmpc_taskgroup", "__kmpc_end_taskgroup"
	marker := u.Module.Function(FalseGroupMarker)
	for _, call := range ir.CallsOf(marker) {
		start := listing(call.Function().Instructions()).previous(call, func(inst llvm.Value) bool { return inst.CalleeName() == opens })
		if start == 0 {
			return pass.Errorf(call, "has a task reduction in a form that offcc can't repair")
		}
		for _, end := range matchingEnds(start, opens, closes) {
			end.Delete()
		}
		start.Delete()
		call.Delete()
	}
	marker.Delete()
	return nil
}}

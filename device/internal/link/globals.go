package link

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
)

// MoveGlobals puts the variables that a front end left in the generic address space in the global one.
var MoveGlobals = pass.Pass{Name: "move-globals", Run: func(u *pass.Unit) error {
	ir.MoveGlobals(u.Module, u.Target.GlobalSpace)
	return nil
}}

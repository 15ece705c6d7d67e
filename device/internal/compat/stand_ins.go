package compat

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
)

// StandInMarker is the symbol of a function that an amended source calls with a new local, and the address that the local is to have.
const StandInMarker = "offcc.stand_in"

// StandIns gives those locals their addresses, since C has no references.
var StandIns = pass.Pass{Name: "place-stand-ins", When: func(u *pass.Unit) bool { return u.Module.Function(StandInMarker) != 0 }, Run: func(u *pass.Unit) error {
	marker := u.Module.Function(StandInMarker)
	for _, call := range ir.CallsOf(marker) {
		local, address := call.Operand(0), call.Operand(1)
		if local.IsConstant() {
			code := listing(call.Function().Instructions())
			privatise(code[slices.Index(code, call)+1:], local, address)
			call.Delete()
			continue
		}
		call.Delete()
		for _, user := range local.Users() {
			if ir.HasPrefix(user.CalleeName(), "llvm.lifetime.", "__kmpc_free_shared") {
				user.Delete()
			}
		}
		local.ReplaceWith(address)
		if local.CalleeName() == "__kmpc_alloc_shared" {
			local.Delete()
		}
	}
	marker.Delete()
	return nil
}}

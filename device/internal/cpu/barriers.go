package cpu

import (
	"github.com/offcc/offcc/device/internal/pass"
)

// LoneBarriers skips a barrier outside any parallel region. A kernel runs on the host's thread, where
// libomp would wait there for the host's deferred regions, and can fail an assertion once there has been one.
var LoneBarriers = pass.Pass{Name: "skip-lone-barriers", Run: func(u *pass.Unit) error {
	for _, name := range []string{"barrier", "cancel_barrier", "end_reduce", "copyprivate"} {
		if routine := u.Module.Function("__kmpc_" + name); routine != 0 && routine.IsDeclaration() {
			routine.SetName("__offcc_" + name)
		}
	}
	return nil
}}

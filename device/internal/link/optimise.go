package link

import (
	"fmt"

	"github.com/offcc/offcc/device/internal/pass"
)

// Optimise runs LLVM's standard pipeline.
var Optimise = pass.Pass{Name: "optimise", VerifyFirst: true, Run: func(u *pass.Unit) error {
	machine, err := u.Machine()
	if err != nil {
		return err
	}
	// The first round of inlining makes the runtime's calls of its callbacks direct.
	return machine.Run(u.Module, fmt.Sprintf("always-inline,always-inline,globaldce,default<O%d>,globaldce", u.OptLevel))
}}

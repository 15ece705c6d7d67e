package link

import (
	"github.com/offcc/offcc/device/internal/pass"
)

// GenerateCode runs LLVM's back end, or the rest of it if a vendor's pass has begun.
var GenerateCode = pass.Pass{Name: "generate-code", VerifyFirst: true, Run: func(u *pass.Unit) error {
	machine, err := u.Machine()
	if err != nil {
		return err
	}
	u.Code, err = machine.EmitAfter(u.Module, u.CodeKind(), u.BackEndDone)
	return err
}}

package link

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
)

// MathNames sends calls of the vendor's math library to libm. They come from
// flang, and from objects that clang built with its own math headers.
var MathNames = pass.Pass{Name: "math-names", When: pass.OnGPU, Run: mathNames}

func mathNames(u *pass.Unit) error {
	for _, declaration := range undefined(u) {
		name := u.Target.Math.CName(declaration.Name())
		if name == "" {
			continue
		}
		libm, err := u.Library(mathLibrary)
		if err != nil {
			return err
		}
		definition := definitionIn(libm, name)
		if definition == 0 || definitionIn(libm, declaration.Name()) != 0 {
			continue
		}
		for _, call := range ir.CallsOf(declaration) {
			// A call that doesn't fit stays, and is reported as undefined.
			if len(call.Args()) == len(definition.ValueType().Params()) {
				ir.Redirect(call, u.Module.Declare(name, definition.ValueType()), call.Args())
			}
		}
	}
	return nil
}

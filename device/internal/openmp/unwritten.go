package openmp

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// unwrittenAttr marks a construct's parameter that points to a variable which the source may have meant to be
// shared or private. Either is right if nothing changes it. The value describes the variable.
const unwrittenAttr = "offcc-unwritten"

func ambiguous(kernel llvm.Value, variable string) error {
	return pass.Errorf(kernel.Entry().First(), "may change %s, and its IR does not say whether threads share that or each has a copy\n"+
		"note: map the variable, declare it inside the construct, or have offcc compile the source with a plain directive", variable)
}

// CheckUnwritten settles what ShareCaptures left to the link, where the functions of other files are in sight.
var CheckUnwritten = pass.Pass{Name: "check-unwritten", Run: func(u *pass.Unit) (err error) {
	w := &witness{}
	for _, fn := range ir.Definitions(u.Module) {
		for i, param := range fn.Params() {
			mark := fn.Attr(llvm.OnParam(i), unwrittenAttr)
			if mark == 0 {
				continue
			}
			if w.program == nil {
				if w.program, err = analyse(u); err != nil {
					return err
				}
			}
			if t := w.from(param); t.lost || t.written || t.reduced {
				return ambiguous(fn, mark.Text())
			}
		}
	}
	return nil
}}

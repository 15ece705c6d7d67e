package link

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// VendorMath has the vendor's math library compute what it can. libm serves the rest.
var VendorMath = pass.Pass{Name: "vendor-math", When: func(u *pass.Unit) bool { return u.Target.GPU && u.VendorMath != "" }, Run: vendorMath}

// approximate lists the functions whose results differ between libraries, and
// which a vendor's library therefore replaces. The rest of libm is exact.
var approximate = []string{
	"sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinpi", "cospi",
	"sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
	"exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p", "pow", "cbrt", "rsqrt", "hypot",
	"erf", "erfc", "lgamma", "tgamma", "j0", "j1", "jn", "y0", "y1", "yn",
}

func vendorMath(u *pass.Unit) error {
	data, err := os.ReadFile(u.VendorMath)
	if err != nil {
		return err
	}
	library, err := llvm.ParseLazily(data, u.VendorMath)
	if err != nil {
		return err
	}
	theirs := u.Target.Math
	if definitionIn(library, theirs.Symbol("sin", false)) == 0 {
		return fmt.Errorf("%s is not %s", u.VendorMath, theirs.Title)
	}
	for _, declaration := range undefined(u) {
		stem, single := declaration.Name(), false
		if !slices.Contains(approximate, stem) {
			stem, single = strings.CutSuffix(stem, "f")
		}
		if !slices.Contains(approximate, stem) {
			continue
		}
		symbol := theirs.Symbol(stem, single)
		if definition := definitionIn(library, symbol); definition != 0 && definition.ValueType() == declaration.ValueType() {
			ir.Replace(declaration, u.Module.Declare(symbol, definition.ValueType()))
		}
	}
	if err := linkWhatIsUsed(u, library, "vendor"); err != nil || theirs.Option == nil {
		return err
	}
	for _, global := range undefined(u) {
		// An unknown option stays undefined, and is reported as that.
		value, known, err := theirs.Option(global.Name())
		if err != nil {
			return err
		} else if known {
			global.SetInitializer(llvm.ConstInt(global.ValueType(), value))
		}
	}
	return nil
}

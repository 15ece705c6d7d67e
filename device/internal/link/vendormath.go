package link

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// approximate lists the functions whose results differ between libraries, and
// which a vendor's library therefore replaces. The rest of libm is exact.
var approximate = []string{
	"sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinpi", "cospi",
	"sinh", "cosh", "tanh", "asinh", "acosh", "atanh",
	"exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p", "pow", "cbrt", "rsqrt", "hypot",
	"erf", "erfc", "lgamma", "tgamma", "j0", "j1", "jn", "y0", "y1", "yn",
}

// cName gives libm's name for a function of NVIDIA's libdevice or AMD's OCML.
func cName(vendorName string) string {
	var stem string
	var single bool
	if name, ok := strings.CutPrefix(vendorName, "__nv_"); ok {
		switch stem = strings.TrimPrefix(name, "fast_"); stem {
		case "powi", "powif":
			stem, single = "pown", stem == "powif"
		case "isnand", "isinfd", "signbitd", "isfinited":
			stem = strings.TrimSuffix(stem, "d")
		case "signbitf":
			stem, single = "signbit", true
		}
	} else if name, ok := strings.CutPrefix(vendorName, "__ocml_"); ok {
		stem, single = strings.CutSuffix(strings.TrimSuffix(name, "_f64"), "_f32")
	}
	switch {
	case stem == "pown" && single:
		return "__powisf2"
	case stem == "pown":
		return "__powidf2"
	case stem == "isfinite":
		stem = "finite"
	case stem == "signbit":
		stem = "__signbit"
	}
	if single {
		stem += "f"
	}
	return stem
}

// useCNames sends calls of a vendor's math library to libm. They come from flang
// for AMDGPU, and from objects that clang built with its own math headers.
func (l *libraries) useCNames() error {
	m := l.program.Module
	for _, declaration := range undefined(m) {
		name := cName(declaration.Name())
		if name == "" {
			continue
		}
		libm, err := l.open(mathLibrary)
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
				ir.Redirect(call, m.Declare(name, definition.ValueType()), call.Args())
			}
		}
	}
	return nil
}

// linkVendorMath has the vendor's library at path compute what it can.
func (l *libraries) linkVendorMath(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	library, err := llvm.ParseLazily(data, path)
	if err != nil {
		return err
	}
	if definitionIn(library, "__nv_sin") == 0 && definitionIn(library, "__ocml_sin_f64") == 0 {
		return fmt.Errorf("%s is neither NVIDIA's libdevice nor AMD's OCML", path)
	}
	m := l.program.Module
	for _, declaration := range undefined(m) {
		name := declaration.Name()
		ocml := "__ocml_" + name + "_f64"
		if !slices.Contains(approximate, name) {
			stem, single := strings.CutSuffix(name, "f")
			if !single || !slices.Contains(approximate, stem) {
				continue
			}
			ocml = "__ocml_" + stem + "_f32"
		}
		for _, theirs := range []string{"__nv_" + name, ocml} {
			if definition := definitionIn(library, theirs); definition != 0 && definition.ValueType() == declaration.ValueType() {
				ir.Replace(declaration, m.Declare(theirs, definition.ValueType()))
				break
			}
		}
	}
	l.makeOptional(library, "vendor")
	if err := m.Link(library); err != nil {
		return err
	}
	return l.defineOCMLOptions()
}

// defineOCMLOptions sets the constants by which OCML is configured, for IEEE results.
func (l *libraries) defineOCMLOptions() error {
	t := l.program.target
	for _, global := range undefined(l.program.Module) {
		var value uint64
		switch global.Name() {
		case "__oclc_unsafe_math_opt", "__oclc_finite_only_opt", "__oclc_daz_opt":
		case "__oclc_correctly_rounded_sqrt32":
			value = 1
		case "__oclc_wavefrontsize64":
			value = uint64(t.WavefrontSize / 64)
		case "__oclc_ISA_version":
			var err error
			if value, err = isaVersion(t.Spec.Processor); err != nil {
				return err
			}
		default:
			continue
		}
		global.SetInitializer(llvm.ConstInt(global.ValueType(), int64(value)))
	}
	return nil
}

// isaVersion numbers a processor as OCML does: gfx90a is 9010.
func isaVersion(processor string) (uint64, error) {
	digits := strings.TrimPrefix(processor, "gfx")
	if p, ok := amdgpu.Lookup(processor); !ok || p.IsGeneric() {
		return 0, fmt.Errorf("AMD's math library needs a specific processor, not %s", processor)
	}
	stepping, _ := strconv.ParseUint(digits[len(digits)-1:], 16, 64)
	majorMinor, err := strconv.ParseUint(digits[:len(digits)-1], 10, 64)
	return majorMinor*100 + stepping, err
}

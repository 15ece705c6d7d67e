package codegen

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/internal/target"
)

// FindMath gives the path of OCML. A ROCm root that the user names is the only place tried.
func (Vendor) FindMath(kits target.Toolkits) (string, error) {
	roots := []string{kits.ROCm}
	if kits.ROCm == "" {
		roots = []string{os.Getenv("ROCM_PATH"), "/opt/rocm", "/usr/lib/x86_64-linux-gnu"}
	}
	if path := target.FirstBelow(roots, "amdgcn/bitcode/ocml.bc"); path != "" {
		return path, nil
	}
	return "", errors.New("--offload-libm=vendor needs AMD's OCML, which was not found\n" +
		"note: install rocm-device-libs, or give --rocm-path=DIR, where DIR holds amdgcn/bitcode/ocml.bc")
}

func ocml(p amdgpu.Processor) target.MathLibrary {
	return target.MathLibrary{
		Title: "AMD's OCML",
		Symbol: func(stem string, single bool) string {
			if single {
				return "__ocml_" + stem + "_f32"
			}
			return "__ocml_" + stem + "_f64"
		},
		CName:  ocmlCName,
		Option: func(symbol string) (int64, bool, error) { return ocmlOption(p, symbol) },
	}
}

func ocmlCName(symbol string) string {
	name, ok := strings.CutPrefix(symbol, "__ocml_")
	if !ok {
		return ""
	}
	stem, single := strings.CutSuffix(strings.TrimSuffix(name, "_f64"), "_f32")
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

// ocmlOption configures OCML for IEEE results.
func ocmlOption(p amdgpu.Processor, symbol string) (value int64, known bool, err error) {
	switch symbol {
	case "__oclc_unsafe_math_opt", "__oclc_finite_only_opt", "__oclc_daz_opt":
		return 0, true, nil
	case "__oclc_correctly_rounded_sqrt32":
		return 1, true, nil
	case "__oclc_wavefrontsize64":
		return int64(p.WavefrontSize() / 64), true, nil
	case "__oclc_ISA_version":
		value, err = isaVersion(p)
		return value, true, err
	}
	return 0, false, nil
}

// isaVersion numbers a processor as OCML does: gfx90a is 9010.
func isaVersion(p amdgpu.Processor) (int64, error) {
	if p.IsGeneric() {
		return 0, fmt.Errorf("AMD's math library needs a specific processor, not %s", p.Name)
	}
	digits := strings.TrimPrefix(p.Name, "gfx")
	stepping, steppingErr := strconv.ParseInt(digits[len(digits)-1:], 16, 64)
	majorMinor, err := strconv.ParseInt(digits[:len(digits)-1], 10, 64)
	return majorMinor*100 + stepping, errors.Join(steppingErr, err)
}

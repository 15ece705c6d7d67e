package codegen

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/offcc/offcc/device/internal/target"
)

// FindLibdevice gives the path of NVIDIA's math library. cudaPath, the root of
// a toolkit, is the only place tried unless it is empty.
func FindLibdevice(cudaPath string) (string, error) {
	roots := []string{cudaPath}
	if cudaPath == "" {
		roots = append(usualRoots(), "/usr/lib/cuda")
		if ptxas, err := filepath.EvalSymlinks(FindPtxas("")); err == nil && filepath.IsAbs(ptxas) {
			roots = append(roots, filepath.Dir(filepath.Dir(ptxas)))
		}
	}
	if path := target.FirstBelow(roots, "nvvm/libdevice/libdevice.10.bc"); path != "" {
		return path, nil
	}
	return "", errors.New("--offload-libm=vendor needs NVIDIA's libdevice, which was not found\n" +
		"note: give --cuda-path=DIR, where DIR holds nvvm/libdevice/libdevice.10.bc")
}

// FindMath gives the path of libdevice.
func (Vendor) FindMath(kits target.Toolkits) (string, error) { return FindLibdevice(kits.CUDA) }

func libdevice() target.MathLibrary {
	return target.MathLibrary{
		Title: "NVIDIA's libdevice",
		Symbol: func(stem string, single bool) string {
			if single {
				stem += "f"
			}
			return "__nv_" + stem
		},
		CName: libdeviceCName,
	}
}

func libdeviceCName(symbol string) string {
	name, ok := strings.CutPrefix(symbol, "__nv_")
	if !ok {
		return ""
	}
	switch name = strings.TrimPrefix(name, "fast_"); name {
	case "powi":
		return "__powidf2"
	case "powif":
		return "__powisf2"
	case "isnand", "isinfd":
		return strings.TrimSuffix(name, "d")
	case "isfinited":
		return "finite"
	case "signbitd":
		return "__signbit"
	case "signbitf":
		return "__signbitf"
	}
	return name
}

package toolchain

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/offcc/offcc/internal/system/files"
)

// FindLibdevice gives the path of NVIDIA's math library. cudaPath, the root of
// a toolkit, is the only place tried unless it is empty.
func FindLibdevice(cudaPath string) (string, error) {
	roots := []string{cudaPath}
	if cudaPath == "" {
		roots = []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), "/usr/local/cuda", "/usr/lib/cuda"}
		if ptxas, err := filepath.EvalSymlinks(FindPtxas("")); err == nil && filepath.IsAbs(ptxas) {
			roots = append(roots, filepath.Dir(filepath.Dir(ptxas)))
		}
	}
	if path := firstBelow(roots, "nvvm/libdevice/libdevice.10.bc"); path != "" {
		return path, nil
	}
	return "", errors.New("--offload-libm=vendor needs NVIDIA's libdevice, which was not found\n" +
		"note: give --cuda-path=DIR, where DIR holds nvvm/libdevice/libdevice.10.bc")
}

// FindOCML gives the path of AMD's math library. rocmPath, the root of a ROCm
// installation, is the only place tried unless it is empty.
func FindOCML(rocmPath string) (string, error) {
	roots := []string{rocmPath}
	if rocmPath == "" {
		roots = []string{os.Getenv("ROCM_PATH"), "/opt/rocm", "/usr/lib/x86_64-linux-gnu"}
	}
	if path := firstBelow(roots, "amdgcn/bitcode/ocml.bc"); path != "" {
		return path, nil
	}
	return "", errors.New("--offload-libm=vendor needs AMD's OCML, which was not found\n" +
		"note: install rocm-device-libs, or give --rocm-path=DIR, where DIR holds amdgcn/bitcode/ocml.bc")
}

func firstBelow(roots []string, relative string) string {
	for _, root := range roots {
		if path := filepath.Join(root, relative); root != "" && files.Exists(path) {
			return path
		}
	}
	return ""
}

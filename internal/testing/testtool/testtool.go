// Package testtool finds the outside tools that tests take their answers from,
// and checks what parsers allocate. It has no state.
package testtool

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// LLVM gives the path of one of LLVM 22's programs, which every test machine has.
func LLVM(t testing.TB, name string) string {
	t.Helper()
	for _, prefix := range []string{os.Getenv("OFFCC_LLVM"), "/usr/lib/llvm-22"} {
		if prefix == "" {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(prefix, "bin", name)); err == nil {
			return path
		}
	}
	path, err := exec.LookPath(name + "-22")
	if err != nil {
		t.Fatalf("LLVM 22's %s was not found: run make setup, or set OFFCC_LLVM", name)
	}
	return path
}

// Ptxas gives the path of NVIDIA's assembler, or skips the test.
func Ptxas(t testing.TB) string {
	t.Helper()
	if path, err := exec.LookPath("ptxas"); err == nil {
		return path
	}
	return CUDAFile(t, "bin/ptxas")
}

// CUDAFile gives the path of a file of the CUDA toolkit, such as
// include/cuda.h, or skips the test.
func CUDAFile(t testing.TB, name string) string {
	t.Helper()
	roots := []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH")}
	if ptxas, err := exec.LookPath("ptxas"); err == nil {
		if resolved, err := filepath.EvalSymlinks(ptxas); err == nil {
			roots = append(roots, filepath.Dir(filepath.Dir(resolved)))
		}
	}
	for _, root := range roots {
		if root == "" {
			continue
		}
		for _, dir := range []string{root, filepath.Join(root, "targets", "x86_64-linux")} {
			path := filepath.Join(dir, name)
			if _, err := os.Stat(path); err == nil {
				return path
			}
		}
	}
	t.Skipf("the CUDA toolkit's %s was not found: set CUDA_HOME, or put ptxas on PATH", name)
	return ""
}

// Try runs a program on the given input, and returns all that it printed.
func Try(input, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// Run is Try for a program that must succeed.
func Run(t testing.TB, input, program string, args ...string) string {
	t.Helper()
	output, err := Try(input, program, args...)
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, output)
	}
	return output
}

// Package testtool finds the outside tools that tests take their answers from,
// and checks what parsers allocate. It has no state.
package testtool

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/build/toolchain"
)

// Full says to run the whole of each matrix of programs, levels and devices, as make test-full does, and not a sample.
func Full() bool { return os.Getenv("OFFCC_TEST_FULL") != "" }

// LLVM gives the path of one of LLVM's programs, which every test machine has.
func LLVM(t testing.TB, name string) string {
	t.Helper()
	tools, err := toolchain.Find()
	if err != nil {
		t.Fatal(err)
	}
	path, err := exec.LookPath(tools.Program(name))
	if err != nil {
		t.Fatalf("%v: run make setup", err)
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
	Skip(t, CUDA, "the CUDA toolkit's %s was not found: set CUDA_HOME, or put ptxas on PATH", name)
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

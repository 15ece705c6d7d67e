// Package toolchain finds the programs that offcc drives, and keeps offcc's own
// runtimes, which it builds once for each version of their sources.
//
// Finding tools starts no process. A Toolchain is immutable, and any number of
// processes may share a Store.
package toolchain

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/offcc/offcc/internal/system/files"
)

// LLVMVersion is the major version of LLVM that offcc works with.
const LLVMVersion = "22"

// DebianPackages are what offcc needs of LLVM, separated by blanks.
const DebianPackages = "clang-22 lld-22 llvm-22 libomp-22-dev libclc-22 libclang-rt-22-dev"

// InstallLLVM is the command that installs them.
const InstallLLVM = "sudo apt-get install " + DebianPackages

const debianPrefix = "/usr/lib/llvm-" + LLVMVersion

// A Toolchain is one installation of LLVM.
type Toolchain struct {
	Prefix string
	// Library is libLLVM, which only worker processes load.
	Library string
}

// Find uses the prefix in OFFCC_LLVM, else Debian's, else that of a clang on PATH.
func Find() (*Toolchain, error) {
	if prefix := os.Getenv("OFFCC_LLVM"); prefix != "" {
		tools, err := open(prefix)
		if err != nil {
			return nil, fmt.Errorf("OFFCC_LLVM=%s is not a prefix of LLVM %s: %w\nnote: unset it, and install LLVM with: %s", prefix, LLVMVersion, err, InstallLLVM)
		}
		return tools, nil
	}
	if tools, err := open(debianPrefix); err == nil {
		return tools, nil
	}
	for _, name := range []string{"clang-" + LLVMVersion, "clang"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			continue
		}
		if tools, err := open(filepath.Dir(filepath.Dir(path))); err == nil {
			return tools, nil
		}
	}
	return nil, fmt.Errorf("LLVM %s was not found\nnote: install it with: %s\nnote: or set OFFCC_LLVM to its prefix", LLVMVersion, InstallLLVM)
}

func open(prefix string) (*Toolchain, error) {
	prefix, err := filepath.Abs(prefix)
	if err != nil {
		return nil, err
	}
	tools := &Toolchain{Prefix: prefix}
	if !files.Exists(tools.Program("clang")) {
		return nil, fmt.Errorf("there is no %s", tools.Program("clang"))
	}
	for _, dir := range []string{"lib", "lib64"} {
		for _, name := range []string{"libLLVM.so." + LLVMVersion + ".1", "libLLVM-" + LLVMVersion + ".so"} {
			if path := filepath.Join(prefix, dir, name); files.Exists(path) {
				tools.Library = path
				return tools, nil
			}
		}
	}
	return nil, fmt.Errorf("there is no %s", filepath.Join(prefix, "lib", "libLLVM.so."+LLVMVersion+".1"))
}

// Program gives the path where one of LLVM's programs belongs.
func (t *Toolchain) Program(name string) string {
	return filepath.Join(t.Prefix, "bin", name)
}

// Require is Program for one that Debian ships in a package of its own.
func (t *Toolchain) Require(name, debianPackage string) (string, error) {
	path := t.Program(name)
	if !files.Exists(path) {
		return "", fmt.Errorf("there is no %s\nnote: install it with: sudo apt-get install %s-%s", path, debianPackage, LLVMVersion)
	}
	return path, nil
}

// Flaw says what is wrong with the installation, or gives nil. It may run clang, so it is for a build that has failed.
func (t *Toolchain) Flaw() error {
	problem := ""
	// Find took the library by its name. Debian's prefix has its version in its name too.
	if t.Prefix != debianPrefix {
		if version, err := exec.Command(t.Program("clang"), "-dumpversion").Output(); err == nil && !strings.HasPrefix(string(version), LLVMVersion+".") {
			problem = fmt.Sprintf("%s has version %s, not %s", t.Program("clang"), strings.TrimSpace(string(version)), LLVMVersion)
		}
	} else {
		// Debian splits these off. Other prefixes may keep them anywhere.
		for _, path := range []string{filepath.Join(t.ResourceDir(), "include", "omp.h"), filepath.Join(t.LibraryDir(), "libomp.so")} {
			if !files.Exists(path) {
				problem = "there is no " + path
			}
		}
	}
	if !files.Exists(t.Program("clang++")) {
		problem = "there is no " + t.Program("clang++")
	}
	if problem == "" {
		return nil
	}
	return fmt.Errorf("%s\nnote: install LLVM with: %s", problem, InstallLLVM)
}

// LibraryDir holds libLLVM and libomp.
func (t *Toolchain) LibraryDir() string {
	return filepath.Dir(t.Library)
}

// ResourceDir holds clang's own headers and libraries.
func (t *Toolchain) ResourceDir() string {
	return filepath.Join(t.LibraryDir(), "clang", LLVMVersion)
}

// Stamp changes whenever the compiler or the linker is replaced.
func (t *Toolchain) Stamp() string {
	paths := []string{t.Program("clang"), t.Program("ld.lld"), t.Library, filepath.Join(t.LibraryDir(), "libclang-cpp.so."+LLVMVersion+".1")}
	for i, path := range paths {
		paths[i] = files.Stamp(path)
	}
	return strings.Join(paths, "\n")
}

// FindPtxas gives the path of NVIDIA's assembler, or "". cudaPath, the root of
// a toolkit, is the only place tried unless it is empty.
func FindPtxas(cudaPath string) string {
	roots := []string{cudaPath}
	if cudaPath == "" {
		if path, err := exec.LookPath("ptxas"); err == nil {
			return path
		}
		roots = []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), "/usr/local/cuda"}
	}
	for _, root := range roots {
		if path := filepath.Join(root, "bin", "ptxas"); root != "" && files.Exists(path) {
			return path
		}
	}
	return ""
}

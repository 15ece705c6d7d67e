// Package toolchain finds the programs that offcc drives, and keeps offcc's own
// runtimes, which it builds once for each version of what they are made from.
// It is the one package that knows LLVM's version.
//
// Finding tools starts no process. A Toolchain is immutable, and any number of
// processes may share a Store.
package toolchain

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/system/files"
)

// LLVMVersion is the major version of LLVM that offcc works with.
const LLVMVersion = "22"

// The Debian packages that hold each part of LLVM.
const (
	ClangPackage      = "clang-" + LLVMVersion
	LLDPackage        = "lld-" + LLVMVersion
	LLVMPackage       = "llvm-" + LLVMVersion
	LibompPackage     = "libomp-" + LLVMVersion + "-dev"
	LibclcPackage     = "libclc-" + LLVMVersion
	CompilerRTPackage = "libclang-rt-" + LLVMVersion + "-dev"
	FlangPackage      = "flang-" + LLVMVersion
)

// DebianPackages are what offcc needs of LLVM, separated by blanks.
const DebianPackages = ClangPackage + " " + LLDPackage + " " + LLVMPackage + " " + LibompPackage + " " + LibclcPackage + " " + CompilerRTPackage

// InstallLLVM is the command that installs them.
const InstallLLVM = "sudo apt-get install " + DebianPackages

// A Toolchain is one installation of LLVM.
type Toolchain struct {
	Prefix string
	// Library is libLLVM, which only worker processes load.
	Library string

	// prefixes are Prefix and, if its clang is a link into another installation, that one's.
	prefixes  []string
	resources string
	system    system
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

// ResourceDir holds clang's own headers and libraries.
func (t *Toolchain) ResourceDir() string { return t.resources }

// Libomp gives the path of the OpenMP library that programs link.
func (t *Toolchain) Libomp() (string, error) {
	return firstIn(t.libraryFolders(), "libomp.so")
}

// LibraryDir is the folder to search for libomp.
func (t *Toolchain) LibraryDir() string {
	if path, err := t.Libomp(); err == nil {
		return filepath.Dir(path)
	}
	return filepath.Join(t.Prefix, "lib")
}

// NeedsRunPath says whether a program must record LibraryDir to find libomp when it starts.
func (t *Toolchain) NeedsRunPath() bool {
	dir := t.LibraryDir()
	// Debian links libomp into the loader's own folder.
	return !slices.Contains(t.system.libraries, dir) && dir != filepath.Join(t.system.debianPrefix, "lib")
}

// Libclc gives the path of one of libclc's files. Where LLVM has none, as in a
// conda prefix, it is the system's, or else the copy in offcc's own package.
func (t *Toolchain) Libclc(name string) (string, error) {
	folders := append(t.inPrefixes("share/clc", "lib/clc"), filepath.Join(t.resources, "lib", "libclc"))
	path, err := firstIn(append(folders, t.system.libclc...), name)
	if err == nil {
		return path, nil
	}
	packaged, _ := files.Names(prebuiltDir())
	for _, runtime := range packaged {
		if path := filepath.Join(prebuiltDir(), runtime, name); files.Exists(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("libclc was not found: %w\nnote: install it with: sudo apt-get install %s", err, LibclcPackage)
}

// CompilerFiles are the files that hold the code of clang and of LLVM.
func (t *Toolchain) CompilerFiles() []string {
	paths := []string{t.Program("clang"), t.Library}
	// A clang that was linked statically has none.
	if path, err := firstIn(t.libraryFolders(), "libclang-cpp"+sharedSuffix); err == nil {
		paths = append(paths, path)
	}
	return paths
}

// Stamp changes whenever the compiler or the linker is replaced.
func (t *Toolchain) Stamp() string {
	return stamp(append(t.CompilerFiles(), t.Program("ld.lld")))
}

func stamp(paths []string) string {
	var text strings.Builder
	for _, path := range paths {
		text.WriteString(files.Stamp(path) + "\n")
	}
	return text.String()
}

// Flaw says what is wrong with the installation, or gives nil. It runs clang, so it is for offcc doctor and for a build that has failed.
func (t *Toolchain) Flaw() error {
	if err := t.flaw(); err != nil {
		return fmt.Errorf("%w\nnote: install LLVM with: %s", err, InstallLLVM)
	}
	return nil
}

func (t *Toolchain) flaw() error {
	// Debian's prefix has its version in its name.
	if t.Prefix != t.system.debianPrefix {
		if version, err := exec.Command(t.Program("clang"), "-dumpversion").Output(); err == nil && !strings.HasPrefix(string(version), LLVMVersion+".") {
			return fmt.Errorf("%s has version %s, not %s", t.Program("clang"), strings.TrimSpace(string(version)), LLVMVersion)
		}
	}
	if !files.Exists(t.Program("clang++")) {
		return fmt.Errorf("there is no %s", t.Program("clang++"))
	}
	if _, err := firstIn(append([]string{filepath.Join(t.resources, "include")}, t.inPrefixes("include")...), "omp.h"); err != nil {
		return err
	}
	_, err := t.Libomp()
	return err
}

// RuntimeEnvironment is this process's, less the variables by which a user's own build would change what clang makes of offcc's runtimes.
func RuntimeEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "CPATH" || name == "C_INCLUDE_PATH" || name == "CCC_OVERRIDE_OPTIONS"
	})
}

package toolchain

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/system/files"
)

// sharedSuffix ends the names of LLVM's shared libraries.
const sharedSuffix = ".so." + LLVMVersion + ".1"

// A system is the places where distributions put parts of LLVM outside its prefix.
type system struct {
	debianPrefix      string
	libraries, libclc []string
}

func systemAt(usr string) system {
	return system{
		debianPrefix: usr + "/lib/llvm-" + LLVMVersion,
		libraries:    []string{usr + "/lib/x86_64-linux-gnu", usr + "/lib64", usr + "/lib"},
		libclc:       []string{usr + "/lib/clc", usr + "/lib64/clc", usr + "/share/clc"},
	}
}

// Find uses the prefix in OFFCC_LLVM, else Debian's, else that of a clang on PATH.
func Find() (*Toolchain, error) { return systemAt("/usr").find() }

func (s system) find() (*Toolchain, error) {
	if prefix := os.Getenv("OFFCC_LLVM"); prefix != "" {
		tools, err := s.open(prefix)
		if err != nil {
			return nil, fmt.Errorf("OFFCC_LLVM=%s is not a prefix of LLVM %s: %w\nnote: unset it, and install LLVM with: %s", prefix, LLVMVersion, err, InstallLLVM)
		}
		return tools, nil
	}
	tools, err := s.open(s.debianPrefix)
	if err == nil {
		return tools, nil
	}
	reasons := []string{err.Error()}
	for _, name := range []string{"clang-" + LLVMVersion, "clang"} {
		if tools, err = s.openFromPath(name); err == nil {
			return tools, nil
		} else if !slices.Contains(reasons, err.Error()) {
			reasons = append(reasons, err.Error())
		}
	}
	return nil, fmt.Errorf("LLVM %s was not found\nnote: %s\nnote: install it with: %s\nnote: or set OFFCC_LLVM to its prefix",
		LLVMVersion, strings.Join(reasons, "\nnote: "), InstallLLVM)
}

// openFromPath tries each program of that name, since the first may be a wrapper such as ccache.
func (s system) openFromPath(name string) (*Toolchain, error) {
	var first error
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path := filepath.Join(dir, name)
		if !filepath.IsAbs(path) || !files.Exists(path) {
			continue
		}
		tools, err := s.open(prefixOf(path))
		if err == nil {
			return tools, nil
		} else if first == nil {
			first = err
		}
	}
	if first == nil {
		first = errors.New("there is no " + name + " on PATH")
	}
	return nil, first
}

// prefixOf gives the folder above the one that really holds a program.
func prefixOf(program string) string {
	if resolved, err := filepath.EvalSymlinks(program); err == nil {
		program = resolved
	}
	return filepath.Dir(filepath.Dir(program))
}

func (s system) open(prefix string) (*Toolchain, error) {
	prefix, err := filepath.Abs(prefix)
	if err != nil {
		return nil, err
	}
	t := &Toolchain{Prefix: prefix, prefixes: []string{prefix}, system: s}
	clang := t.Program("clang")
	if !files.Exists(clang) {
		return nil, fmt.Errorf("there is no %s", clang)
	}
	// Debian's libraries are in the system's folders, which are searched anyway.
	linked := prefixOf(clang)
	if linked != prefix && linked != s.debianPrefix {
		t.prefixes = append(t.prefixes, linked)
	}
	names := []string{"libLLVM" + sharedSuffix, "libLLVM-" + LLVMVersion + ".so"}
	if t.resources = resourcesIn(prefix); t.resources == "" {
		t.resources = resourcesIn(linked)
	}
	if t.resources != "" {
		if t.Library, err = firstIn(t.libraryFolders(), names...); err != nil {
			return nil, err
		}
		return t, nil
	}
	// With no resource folder to show clang's version, only a libLLVM in its own prefix can.
	t.resources = filepath.Join(prefix, "lib", "clang", LLVMVersion)
	if t.Library, err = firstIn(t.ownFolders(), names...); err != nil {
		return nil, fmt.Errorf("%s is not clang %s: there is no %s", clang, LLVMVersion, t.resources)
	}
	return t, nil
}

// resourcesIn gives clang's resource folder, which is named for its version, or "".
func resourcesIn(prefix string) string {
	for _, lib := range []string{"lib", "lib64"} {
		if dir := filepath.Join(prefix, lib, "clang", LLVMVersion); isDir(dir) {
			return dir
		}
	}
	return ""
}

// ownFolders are those of the prefix that may hold libraries. LLVM's own install puts libomp in the third.
func (t *Toolchain) ownFolders() []string {
	return t.inPrefixes("lib", "lib64", "lib/x86_64-unknown-linux-gnu")
}

func (t *Toolchain) inPrefixes(folders ...string) (paths []string) {
	for _, prefix := range t.prefixes {
		for _, folder := range folders {
			paths = append(paths, filepath.Join(prefix, folder))
		}
	}
	return paths
}

// libraryFolders ends with the system's, since Debian's prefix has only links to libLLVM, from a package that is optional.
func (t *Toolchain) libraryFolders() []string {
	return append(t.ownFolders(), t.system.libraries...)
}

// firstIn finds a file by any of its names. Its error gives the first name, and every folder.
func firstIn(folders []string, names ...string) (string, error) {
	for _, dir := range folders {
		for _, name := range names {
			if path := filepath.Join(dir, name); files.Exists(path) {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("there is no %s in %s", names[0], strings.Join(folders, ", "))
}

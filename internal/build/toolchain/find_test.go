package toolchain

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// lay makes empty files below a new folder, and links for paths written "LINK -> TARGET". VV stands for LLVM's version.
func lay(t *testing.T, paths ...string) string {
	t.Helper()
	root := t.TempDir()
	for _, path := range paths {
		path, target, isLink := strings.Cut(versioned(path), " -> ")
		path = filepath.Join(root, path)
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, nil, 0o777)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func versioned(text string) string { return strings.ReplaceAll(text, "VV", LLVMVersion) }

func TestFindsEachLayout(t *testing.T) {
	debian := []string{"usr/lib/llvm-VV/bin/clang", "usr/lib/llvm-VV/lib/clang/VV/include/omp.h", "usr/lib/llvm-VV/lib/libomp.so",
		"usr/lib/x86_64-linux-gnu/libLLVM.so.VV.1", "usr/lib/x86_64-linux-gnu/libomp.so", "usr/lib/clc/a.bc"}
	for name, c := range map[string]struct {
		files                              []string
		variable, path                     string
		library, libomp, libclc, resources string
		runPath                            bool
	}{
		"Debian's runtime packages": {files: debian,
			library: "usr/lib/x86_64-linux-gnu/libLLVM.so.VV.1", libomp: "usr/lib/llvm-VV/lib", libclc: "usr/lib/clc", resources: "usr/lib/llvm-VV/lib"},
		"Debian's links in /usr": {files: append(debian, "usr/bin/clang -> ../lib/llvm-VV/bin/clang"), variable: "usr",
			library: "usr/lib/x86_64-linux-gnu/libLLVM.so.VV.1", libomp: "usr/lib/x86_64-linux-gnu", libclc: "usr/lib/clc", resources: "usr/lib/llvm-VV/lib"},
		"a tarball": {variable: "t", files: append(debian, "t/bin/clang", "t/lib/libLLVM.so.VV.1", "t/lib/x86_64-unknown-linux-gnu/libomp.so", "t/lib/clang/VV/lib/libclc/a.bc"),
			library: "t/lib/libLLVM.so.VV.1", libomp: "t/lib/x86_64-unknown-linux-gnu", libclc: "t/lib/clang/VV/lib/libclc", resources: "t/lib", runPath: true},
		"a tarball linked statically": {variable: "t", files: append(debian, "t/bin/clang", "t/lib/libomp.so", "t/lib/clang/VV/include/omp.h"),
			library: "usr/lib/x86_64-linux-gnu/libLLVM.so.VV.1", libomp: "t/lib", libclc: "usr/lib/clc", resources: "t/lib", runPath: true},
		"conda on PATH, behind a wrapper": {path: "ccache:conda/bin",
			files: []string{"ccache/clang-VV", "conda/bin/clang-VV", "conda/bin/clang -> clang-VV", "conda/lib/libLLVM.so.VV.1", "conda/lib/libomp.so",
				"conda/lib/clang/VV/include/omp.h", "usr/share/clc/a.bc"},
			library: "conda/lib/libLLVM.so.VV.1", libomp: "conda/lib", libclc: "usr/share/clc", resources: "conda/lib", runPath: true},
		"links into another prefix": {variable: "view", files: append(debian, "view/bin/clang -> ../../t/bin/clang", "t/bin/clang", "t/lib/libLLVM.so.VV.1", "t/lib/libomp.so",
			"t/lib/clang/VV/include/omp.h", "t/share/clc/a.bc"),
			library: "t/lib/libLLVM.so.VV.1", libomp: "t/lib", libclc: "t/share/clc", resources: "t/lib", runPath: true},
		"lib64": {path: "usr/bin", files: []string{"usr/bin/clang", "usr/lib64/libLLVM.so.VV.1", "usr/lib64/libomp.so", "usr/lib/clang/VV/include/omp.h", "usr/lib64/clc/a.bc"},
			library: "usr/lib64/libLLVM.so.VV.1", libomp: "usr/lib64", libclc: "usr/lib64/clc", resources: "usr/lib"},
	} {
		t.Run(name, func(t *testing.T) {
			root := lay(t, c.files...)
			tools, err := findIn(t, root, c.variable, c.path)
			if err != nil {
				t.Fatal(err)
			}
			libclc, _ := tools.Libclc("a.bc")
			for got, want := range map[string]string{tools.Library: c.library, tools.LibraryDir(): c.libomp, libclc: c.libclc + "/a.bc", tools.ResourceDir(): c.resources + "/clang/VV"} {
				if want = filepath.Join(root, versioned(want)); got != want {
					t.Errorf("found %q, want %q", got, want)
				}
			}
			if tools.NeedsRunPath() != c.runPath {
				t.Errorf("NeedsRunPath is %v", !c.runPath)
			}
		})
	}
}

func findIn(t *testing.T, root, variable, path string) (*Toolchain, error) {
	if variable != "" {
		variable = filepath.Join(root, variable)
	}
	t.Setenv("OFFCC_LLVM", variable)
	t.Setenv("PATH", root+"/"+strings.ReplaceAll(path, ":", ":"+root+"/"))
	return systemAt(root + "/usr").find()
}

func TestSaysWhatIsMissingAndWhere(t *testing.T) {
	for name, c := range map[string]struct {
		files          []string
		variable, path string
		want           []string
	}{
		"nothing": {want: []string{"there is no /usr/lib/llvm-VV/bin/clang", "there is no clang-VV on PATH", "there is no clang on PATH", "apt-get install clang-VV"}},
		"no libLLVM": {files: []string{"usr/lib/llvm-VV/bin/clang", "usr/lib/llvm-VV/lib/clang/VV/include/omp.h"},
			want: []string{"there is no libLLVM.so.VV.1 in /usr/lib/llvm-VV/lib, ", "/usr/lib/x86_64-linux-gnu"}},
		"another release on PATH": {files: []string{"old/bin/clang", "old/lib/clang/14/include/omp.h", "usr/lib/libLLVM.so.VV.1"}, path: "old/bin",
			want: []string{"/old/bin/clang is not clang VV: there is no /old/lib/clang/VV"}},
		"a wrong variable": {files: []string{"usr/lib/llvm-VV/bin/clang", "usr/lib/llvm-VV/lib/libLLVM.so.VV.1"}, variable: "opt",
			want: []string{"OFFCC_LLVM=/opt is not", "there is no /opt/bin/clang"}},
	} {
		t.Run(name, func(t *testing.T) {
			root := lay(t, c.files...)
			_, err := findIn(t, root, c.variable, c.path)
			for _, want := range c.want {
				if err == nil || !strings.Contains(strings.ReplaceAll(err.Error(), root, ""), versioned(want)) {
					t.Errorf("%q is not in the error: %v", want, err)
				}
			}
		})
	}
}

func TestPackagesAreThoseThatSetUpInstalls(t *testing.T) {
	list, err := os.ReadFile("../../../packages.txt")
	if err != nil {
		t.Fatal(err)
	}
	forCompiler, _, _ := strings.Cut(string(list), "# [tests]")
	for name := range strings.FieldsSeq(DebianPackages) {
		if !strings.Contains(forCompiler, "\n"+name+"\n") {
			t.Errorf("offcc advises %s, which make demo does not install", name)
		}
	}
}

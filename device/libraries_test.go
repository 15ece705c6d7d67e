package device

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/offcc/offcc/internal/build/toolchain"
)

func TestLibrariesAreKeyedByAllThatMadeThem(t *testing.T) {
	prefix, store := t.TempDir(), &toolchain.Store{Dir: t.TempDir()}
	write := func(path, content string) {
		path = filepath.Join(prefix, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	shared := ".so." + toolchain.LLVMVersion + ".1"
	parts := []string{"bin/clang", "bin/llvm-as", "lib/libLLVM" + shared, "lib/libclang-cpp" + shared, "share/clc/amdgcn-amd-amdhsa.bc"}
	for _, part := range parts {
		write(part, "first")
	}
	t.Setenv("OFFCC_LLVM", prefix)
	tools, err := toolchain.Find()
	if err != nil {
		t.Fatal(err)
	}
	name := LibrariesName("amdgcn", tools, store)
	for _, part := range parts {
		write(part, "upgraded")
		before := name
		if name = LibrariesName("amdgcn", tools, store); name == before {
			t.Errorf("the libraries are still %s with another %s", name, part)
		}
	}
}

package openmp_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass/passtest"
	"github.com/offcc/offcc/device/internal/vendors"
	"github.com/offcc/offcc/internal/build/toolchain"
	"github.com/offcc/offcc/internal/testing/testtool"
)

// A function with no usage sends each thread's local to the heap, which a large launch then exhausts.
func TestEveryLibraryFunctionHasAUsage(t *testing.T) {
	tools, err := toolchain.Find()
	if err != nil {
		t.Fatal(err)
	}
	for _, vendor := range []string{"amdgcn", "nvptx64"} {
		t.Run(vendor, func(t *testing.T) {
			passtest.OpenLLVM(t)
			recipe, dir := vendors.Named(vendor).Recipe(), t.TempDir()
			if err := recipe.Build(tools, dir, func(argv []string) error {
				if argv[0] == tools.Program("clang") {
					// Only the signatures matter.
					argv = append(argv, "-Xclang", "-disable-llvm-passes")
				}
				testtool.Run(t, "", argv[0], argv[1:]...)
				return nil
			}); err != nil {
				t.Fatal(err)
			}
			for _, lib := range recipe.Libraries {
				names := takingPointers(t, filepath.Join(dir, lib.Name+".bc"))
				if len(names) == 0 {
					t.Errorf("found no function in %s that takes a pointer", lib.Name)
				}
				for _, name := range names {
					if !openmp.HasUsage(name) {
						t.Errorf("%s of %s takes a pointer: say in usage.go what it does with it", name, lib.Name)
					}
				}
			}
		})
	}
}

// takingPointers gives the names of a library's functions that have a pointer parameter.
func takingPointers(t *testing.T, library string) (names []string) {
	m, err := ir.Read(library)
	if err != nil {
		t.Fatal(err)
	}
	for _, fn := range ir.Definitions(m) {
		if !fn.Linkage().IsLocal() && slices.ContainsFunc(fn.Params(), ir.IsPointer) {
			names = append(names, fn.Name())
		}
	}
	return names
}

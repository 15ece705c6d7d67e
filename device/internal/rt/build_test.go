package rt_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/offcc/offcc/device/internal/rt"
	"github.com/offcc/offcc/device/internal/vendors"
	"github.com/offcc/offcc/internal/build/toolchain"
	"github.com/offcc/offcc/internal/testing/testtool"
)

func build(t *testing.T, r rt.Recipe) (dir string) {
	t.Helper()
	dir = t.TempDir()
	tools, err := toolchain.Find()
	if err != nil {
		t.Fatal(err)
	}
	err = r.Build(tools, dir, func(argv []string) error {
		testtool.Run(t, "", argv[0], argv[1:]...)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestLibrariesSuitEveryProcessor(t *testing.T) {
	tied := regexp.MustCompile(`"(target-cpu|target-features|no-builtins)"`)
	for _, vendor := range []string{"nvptx64", "x86_64"} {
		t.Run(vendor, func(t *testing.T) {
			if vendor != "x86_64" && !testtool.Full() {
				testtool.Skip(t, testtool.Request, "make test-full builds a GPU's libraries once more")
			}
			t.Parallel()
			r := vendors.Named(vendor).Recipe()
			dir := build(t, r)
			for _, lib := range r.Libraries {
				ir := testtool.Run(t, "", testtool.LLVM(t, "llvm-dis"), filepath.Join(dir, lib.Name+".bc"), "-o", "-")
				_, ir, _ = strings.Cut(ir, "\n") // a comment with the file's name
				if found := tied.FindString(ir); found != "" {
					t.Errorf("%s.bc has the attribute %s", lib.Name, found)
				}
				if strings.Contains(ir, dir) {
					t.Errorf("%s.bc names the folder it was built in", lib.Name)
				}
			}
		})
	}
}

func TestIDFollowsTheRecipe(t *testing.T) {
	if rt.ForGPU("a.bc", "", "-DA").ID() == rt.ForGPU("a.bc", "", "-DB").ID() {
		t.Error("recipes with different flags have one ID")
	}
}

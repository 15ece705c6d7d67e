package rt

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/build/toolchain"
	"github.com/offcc/offcc/internal/testing/testtool"
)

func build(t *testing.T, vendor string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	tools, err := toolchain.Find()
	if err != nil {
		t.Fatal(err)
	}
	err = Build(vendor, tools, dir, func(argv []string) error {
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
	for _, vendor := range []string{nvptx, cpu} {
		t.Run(vendor, func(t *testing.T) {
			t.Parallel()
			dir := build(t, vendor)
			r, _ := recipeFor(vendor)
			for _, lib := range r.libraries {
				ir := testtool.Run(t, "", testtool.LLVM(t, "llvm-dis"), filepath.Join(dir, lib.name+".bc"), "-o", "-")
				_, ir, _ = strings.Cut(ir, "\n") // a comment with the file's name
				if found := tied.FindString(ir); found != "" {
					t.Errorf("%s.bc has the attribute %s", lib.name, found)
				}
				if strings.Contains(ir, dir) {
					t.Errorf("%s.bc names the folder it was built in", lib.name)
				}
			}
		})
	}
}

func TestPortableKeepsOtherAttributesAndStrings(t *testing.T) {
	const text = `@s = constant [20 x i8] c" \22target-cpu\22"` + "\n"
	got := portable([]byte(text+`attributes #0 = { cold "amdgpu-no-queue-ptr" "frame-pointer"="all" "target-cpu"="gfx90a" }
attributes #1 = { "no-builtins" }
`), "libc")
	want := text + `attributes #0 = { cold "frame-pointer"="all" }
attributes #1 = { nounwind }
`
	if string(got) != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestHeapUnderHostThreads(t *testing.T) {
	program := filepath.Join(t.TempDir(), "stress")
	testtool.Run(t, "", testtool.LLVM(t, "clang"), "-std=gnu23", "-O1", "-Wall", "-Werror", "-pthread",
		"-Iinclude", "testdata/heap_stress.c", "-o", program)
	if out, err := testtool.Try("", program); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

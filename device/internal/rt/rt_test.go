package rt

import (
	"path/filepath"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

func TestPortableKeepsOtherAttributesAndStrings(t *testing.T) {
	const text = `@s = constant [20 x i8] c" \22target-cpu\22"` + "\n"
	got, err := Recipe{InferredAttrs: "amdgpu-"}.portable(text+`attributes #0 = { cold "amdgpu-no-queue-ptr" "frame-pointer"="all" "target-cpu"="gfx90a" }
attributes #1 = { "no-builtins" }
`, "libc")
	want := text + `attributes #0 = { cold "frame-pointer"="all" "offcc-library" }
attributes #1 = { "offcc-library" }
`
	if got != want || err != nil {
		t.Errorf("got %v and\n%swant\n%s", err, got, want)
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

package depfile

import (
	"os"
	"slices"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

func TestAgreesWithClang(t *testing.T) {
	t.Chdir(t.TempDir())
	paths := []string{"k.c", "a b.h", "#$.h", "c:d.h"}
	source := ""
	for _, path := range paths[1:] {
		source += `#include "` + path + "\"\n"
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile("k.c", []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	rule := testtool.Run(t, "", testtool.LLVM(t, "clang"), "-M", "k.c")
	if got := Parse(rule); !slices.Equal(got, paths) {
		t.Errorf("Parse(%q) = %q", rule, got)
	}
	if got := Parse(string(Format([]string{"k.o"}, paths, false))); !slices.Equal(got, paths) {
		t.Errorf("after Format: %q", got)
	}
}

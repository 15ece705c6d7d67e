package upgrade

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offcc/offcc/device/amdgpu/renumber"
	"github.com/offcc/offcc/internal/ir/irtext"
	"github.com/offcc/offcc/internal/ir/upgrade/llvm25"
	"github.com/offcc/offcc/internal/ir/upgrade/respell"
)

// FuzzOldDialect covers all that reads a user's text before LLVM does.
func FuzzOldDialect(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.ll")
	for _, path := range append(paths, "../../testdata/ir/descriptors.ll") {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	for _, c := range refusals {
		f.Add(c.text)
	}
	for _, c := range translations {
		f.Add(c.old)
	}
	f.Fuzz(func(t *testing.T, text string) {
		lines := strings.Count(text, "\n")
		if strings.Count(respell.Text(text), "\n") != lines {
			t.Error("respelling moved lines")
		}
		if _, err := renumber.Text("", text); err != nil {
			t.Errorf("renumbering: %v", err)
		}
		m, err := llvm25.Parse(text)
		if err == nil {
			text, err = m.Translate()
			respell.Text(text)
		}
		if fault, ok := errors.AsType[*irtext.Error](err); ok && (fault.Line < 1 || fault.Line > lines+1) {
			t.Errorf("an error outside the %d lines: %v", lines+1, err)
		}
	})
}

package dwarf_test

import (
	"errors"
	"strings"
	"testing"

	reader "github.com/offcc/offcc/debug/dwarf"
	"github.com/offcc/offcc/device/internal/debuginfo/debugtest"
	"github.com/offcc/offcc/device/nvptx/internal/dwarf"
)

func TestPasses(t *testing.T) {
	debugtest.Golden(t, dwarf.Passes(), func(t *testing.T, path string) string {
		var text strings.Builder
		if err := errors.Join(reader.List(&text, path), reader.Verify(&text, path)); err != nil {
			t.Fatal(err)
		}
		return text.String()
	})
}

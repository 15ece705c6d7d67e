package dwarf_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/offcc/offcc/device/amdgpu/internal/dwarf"
	"github.com/offcc/offcc/device/internal/debuginfo/debugtest"
	"github.com/offcc/offcc/internal/testing/testtool"
)

func TestPasses(t *testing.T) {
	debugtest.Golden(t, dwarf.Passes(), func(t *testing.T, path string) string {
		dump := testtool.LLVM(t, "llvm-dwarfdump")
		testtool.Run(t, "", dump, "--verify", path)
		// Offsets and ranges of code would change with every version of LLVM.
		wanted := []string{"DW_TAG", "AT_name", "AT_location", "AT_frame_base", "AT_const_value", "AT_address_class", "AT_byte_size", "memory_space", "3e0f"}
		var text strings.Builder
		for line := range strings.Lines(testtool.Run(t, "", dump, "--debug-info", "--diff", path)) {
			if slices.ContainsFunc(wanted, func(word string) bool { return strings.Contains(line, word) }) {
				text.WriteString(line)
			}
		}
		return text.String()
	})
}

package compat

import (
	"path/filepath"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
)

// FlangSourceName has debug information name the user's source, where flang has compiled the driver's amended copy.
// flang follows the copy's line markers for code, but not for the unit and its variables.
var FlangSourceName = pass.Pass{Name: "flang-source-name", Run: func(u *pass.Unit) error {
	files := pass.State[Source](u).Files
	if len(files) == 0 || !ir.IsFromFlang(u.Module) {
		return nil
	}
	for _, unit := range u.Module.NamedMetadata("llvm.dbg.cu") {
		renameOperands(unit.NodeOperands()[0], func(path string) string {
			if name := filepath.Base(path); strings.HasPrefix(name, "amended-") && name != filepath.Base(files[0].Name) {
				return files[0].Name
			}
			return path
		}, 0)
	}
	return nil
}}

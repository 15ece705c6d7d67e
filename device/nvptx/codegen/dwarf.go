package codegen

import (
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/nvptx/internal/dwarf"
)

// DWARF gives the passes over debug information.
func (Vendor) DWARF() pass.Stages { return dwarf.Passes() }

package codegen

import (
	"github.com/offcc/offcc/device/amdgpu/internal/dwarf"
	"github.com/offcc/offcc/device/internal/pass"
)

// DWARF gives the passes over debug information.
func (Vendor) DWARF() pass.Stages { return dwarf.Passes() }

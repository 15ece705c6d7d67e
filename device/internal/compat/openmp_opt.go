package compat

import (
	"strings"

	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// maxRegionsForOpenMPOpt is about where that pass reaches a tenth of the host's compile.
const maxRegionsForOpenMPOpt = 300

// SpareOpenMPOpt turns LLVM's OpenMPOpt off for host IR with very many regions. That
// pass visits every call of the runtime for each function, and only tidies those calls.
var SpareOpenMPOpt = pass.Pass{Name: "spare-openmp-opt", When: pass.Needs(workaround.SlowOpenMPOpt), Run: func(u *pass.Unit) error {
	regions := 0
	for _, global := range u.Module.Globals() {
		if strings.HasSuffix(global.Name(), ".region_id") {
			regions++
		}
	}
	if regions <= maxRegionsForOpenMPOpt {
		return nil
	}
	// The C API can't remove the flag that starts the pass.
	for _, flag := range u.Module.NamedMetadata("llvm.module.flags") {
		if flag.NodeOperands()[1].NodeText() == "openmp" {
			flag.SetNodeOperand(1, llvm.NodeString("front-end.openmp"))
		}
	}
	return nil
}}

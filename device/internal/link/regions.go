package link

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
)

// CheckRegions fails if the host may launch a region that has no kernel, or one with other parameters.
var CheckRegions = pass.Pass{Name: "check-regions", Run: func(u *pass.Unit) error {
	const mostReported = 10
	var reports []string
	faults, seen := ir.RegionFaults(u.Module), map[string]bool{}
	for _, r := range ir.Regions(u.Module) {
		name := r.Kernel()
		kernel, fault := u.Module.Function(name), faults[name]
		if seen[name] || kernel != 0 && !kernel.IsDeclaration() && fault.Fault == "" || len(reports) == mostReported {
			continue
		}
		report := fmt.Sprintf("the target region at line %d of %s %s, for %s", r.Line, ir.Demangle(r.Function), cmp.Or(fault.Fault, "has no kernel"), u.Target.Name)
		if fault.Place != "" {
			report = fault.Place + ": " + report
		}
		seen[name], reports = true, append(reports, report)
	}
	if len(reports) == 0 {
		return nil
	}
	return errors.New(strings.Join(reports, "\nerror: ") +
		"\nnote: the host and the device must see the same regions, with the same variables; look for an #if that tests a device's macro" +
		"\nnote: if another compiler or an older offcc made the object, compile it again")
}}

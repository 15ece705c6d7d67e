package driver

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/offcc/offcc/driver/internal/scan"
)

// derivesDevices says whether a source's device code is split from its host IR. flang's device pass
// drops clauses, so it runs only for a source that may mean something else on a device.
func (c *compile) derivesDevices() bool {
	if !c.Flang {
		return false
	}
	// The host pass reports a source that can't be read.
	text, _ := os.ReadFile(c.Source)
	return !scan.SelectsByDevice(text) && !scan.NamesDeviceMacro(text) && !scan.HasDeviceOnlyProcedure(text) &&
		!slices.ContainsFunc(c.Devices, func(d deviceCompile) bool { return flagsDiffer(c.FrontEnd, d.Flags) })
}

// flagsDiffer says whether a device has a flag of its own for the front end, or lacks one that changes the host's text.
func flagsDiffer(host, device []string) bool {
	return slices.ContainsFunc(device, func(flag string) bool { return !slices.Contains(host, flag) && !strings.HasPrefix(flag, "-O") }) ||
		slices.ContainsFunc(host, func(flag string) bool {
			return (strings.HasPrefix(flag, "-D") || strings.HasPrefix(flag, "-U")) && !slices.Contains(device, flag)
		})
}

// refuseDropped fails on the construct that flang's device pass leaves out altogether.
func (c *compile) refuseDropped() error {
	text, _ := os.ReadFile(c.Source)
	if line := scan.DeviceCopyprivate(text); line > 0 {
		return fmt.Errorf("%s:%d: copyprivate can't be built for a device in a source that has device_type(nohost) or flags of its own for devices\n"+
			"note: move the procedure to a file without those, or use a shared variable", c.Input.Path, line)
	}
	return nil
}

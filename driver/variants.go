package driver

import (
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/driver/internal/scan"
)

// keepsVariants says whether IR that was to be the host's alone needs its device code after all.
// The host's pass leaves no trace of what `declare variant` or a metadirective would choose
// for a device, so the split of that IR would run the host's choice there.
func (c *compile) keepsVariants(s *plan.Scope) bool {
	return c.HostOnly && c.EmitLLVM && c.anyInput(s, scan.SelectsByDevice)
}

// planAllDevices plans a pass for each target, whatever the options say of device code.
func (c *compile) planAllDevices(s *plan.Scope) (passes []*devicePass, modules []module, err error) {
	for _, d := range c.Devices {
		pass, err := c.newDevicePass(s, d, c.temp(d.Module.Target, "-raw.bc"))
		if err != nil {
			return nil, nil, err
		}
		passes, modules = append(passes, pass), append(modules, d.Module)
	}
	return passes, modules, nil
}

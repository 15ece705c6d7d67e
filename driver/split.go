package driver

import (
	"fmt"
	"slices"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
)

// startSplits makes the modules and the object from IR. source gives each target's; the host's is the CPU device's.
func (c *compile) startSplits(s *plan.Scope, source func(device.Target) string) {
	modules := c.modules()
	for _, m := range modules {
		split := &device.Split{Input: source(m.Target), Output: m.Path, Target: m.Target, Text: c.emitsDeviceText()}
		s.Start(c.workerFor(m.Target.String()).action(
			fmt.Sprintf("the split of %s for %s", c.Input.Path, m.Target), task{Job: device.Job{Split: split}}, []string{split.Input}, split.Output))
	}
	if c.DeviceOnly {
		return
	}
	prepare := &device.PrepareHost{Input: source(device.Host), Output: c.Stem + "-host.bc"}
	s.Start(c.workerFor(hostSide).action(
		"the split of "+c.Input.Path+" for the host", task{Job: device.Job{Host: prepare}}, []string{prepare.Input}, prepare.Output))
	c.startBareObject(s, prepare.Output, modules)
	c.startObject(s, prepare.Output, modules)
}

// planOpenCL compiles OpenCL C once for each GPU. The host's IR, which is only the
// kernels' entries, and the CPU device's, which is empty, come from the first of those.
func (c *compile) planOpenCL(s *plan.Scope) error {
	gpus := slices.DeleteFunc(slices.Clone(c.Devices), func(d deviceCompile) bool { return !d.Module.Target.IsGPU() })
	if len(gpus) == 0 {
		vendors := slices.DeleteFunc(device.Vendors(), func(v device.Vendor) bool { return !v.IsGPU() })
		return fmt.Errorf("%s: OpenCL kernels don't run on the CPU device\nnote: add %s to -fopenmp-targets; the emulators run those anywhere",
			c.Input.Path, options.ListVendors(vendors, "or"))
	}
	if c.HostOnly {
		gpus = gpus[:1]
	}
	var rules []string
	for _, d := range gpus {
		target := d.Module.Target
		frontEnd, err := target.FrontEnd()
		if err != nil {
			return err
		}
		raw, rule := c.temp(target, "-raw.bc"), c.temp(target, ".d")
		// The user's flags come later, and may choose another version of the language.
		s.Start(writing(c.frontEnd(fmt.Sprintf("the compile of %s for %s", c.Input.Path, target),
			[]string{"-cl-std=CL2.0", "-nogpulib"}, frontEnd.OpenCL, d.Flags, c.ruleFlags(rule), c.unoptimised(), []string{"-c", "-emit-llvm", "-o", raw}), raw, rule))
		rules = append(rules, rule)
	}
	c.startSplits(s, func(target device.Target) string {
		if !target.IsGPU() {
			target = gpus[0].Module.Target
		}
		return c.temp(target, "-raw.bc")
	})
	c.startInputList(s, rules...)
	return nil
}

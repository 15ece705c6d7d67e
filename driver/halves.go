package driver

import (
	"context"
	"os"
	"slices"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/format/offload"
)

func (u *unit) emitsDeviceText() bool {
	return u.opts.DeviceOnly && u.opts.Phase == options.Assembly && u.opts.EmitLLVM
}

// planDeviceOnly finishes a unit under --offload-device-only: it writes each
// half as IR or as assembly, or leaves them to the link.
func (u *unit) planDeviceOnly(halves []deviceHalf) error {
	o := u.opts
	if o.Phase == options.Link {
		u.planPack(halves, "", u.frontEnd)
		u.done = u.deviceCode
		return nil
	}
	u.done = &plan.Job{Do: func(context.Context) error {
		if err := u.inputs.readLists(); err != nil {
			return err
		}
		return u.writeRule(u.inputs.paths)
	}}
	for _, half := range halves {
		extension := u.outputExtension()
		if o.Phase == options.Compile {
			extension = ".bc"
		}
		output := o.Output
		if output == "" {
			output = u.input.Stem() + "-" + half.target.String() + extension
		}
		if err := u.expect(output); err != nil {
			return err
		}
		if extension == ".s" {
			half = u.planDeviceAssembly(half)
		}
		u.done.Needs = append(u.done.Needs, u.publishFile(half.path, output, half.job))
	}
	return nil
}

// planDeviceAssembly links one half by itself, since that is where code is generated.
func (u *unit) planDeviceAssembly(half deviceHalf) deviceHalf {
	name := "-" + half.target.String()
	libraries, build := u.deviceLibraries(half.target.Vendor)
	link := &device.Link{Inputs: []string{half.path}, Target: half.target, Libraries: libraries, Assembly: true,
		Output: u.temporary(name + "-linked.s"), Manifest: u.temporary(name + ".json")}
	link.Probes = map[string]offload.Probes{half.path: u.probes(half.target)}
	link.OptLevel, _ = options.OptLevel(u.opts.ForDevice(half.target))
	link.KeepVariables = options.KeepsVariables(u.opts.ForDevice(half.target))
	job := &plan.Job{Name: "the device link for " + half.target.String(), Needs: []*plan.Job{half.job, build}, Command: u.worker(task{Job: device.Job{Link: link}}, u.log.add)}
	return deviceHalf{half.target, link.Output, job}
}

// planPreprocess serves -M, whose rule covers every pass, and -E for the device.
func (u *unit) planPreprocess(after *plan.Job) error {
	o := u.opts
	u.inputs = u.newInputSet()
	u.done = &plan.Job{Needs: []*plan.Job{after}, Do: func(context.Context) error {
		if err := u.inputs.readLists(); err != nil {
			return err
		}
		return u.writeRule(u.inputs.paths)
	}}
	if !o.DeviceOnly {
		list := u.inputs.listFlags(u.temporary("-host.d"))
		command := u.command(u.hostFlags(options.HostFrontEnd), list, []string{"-M", "-o", os.DevNull}, u.sourceArgs())
		u.done.Needs = append(u.done.Needs, &plan.Job{Name: "the preprocessing of " + u.input.Path, Command: command})
	}
	if u.input.Language != options.CFamily {
		return nil
	}
	for _, target := range u.Targets {
		text := u.temporary("-" + target.String() + ".i")
		job := u.newDevicePass(target, text).job(func(argv []string) []string {
			argv, _ = cutValue(argv, hostIRFlag)
			argv[slices.Index(argv, "-emit-llvm-bc")] = "-E"
			if o.Deps.Only {
				// A header that only the device pass would read matters only if it exists.
				argv = append(argv, "-MG", "-w")
			}
			return argv
		}, after)
		if !o.Deps.Only {
			output := o.Output
			if output == "" {
				output = "-"
			}
			job = u.publishFile(text, output, job)
			after = job
		}
		u.done.Needs = append(u.done.Needs, job)
	}
	return nil
}

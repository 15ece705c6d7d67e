package driver

import (
	"errors"
	"fmt"
	"os"

	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/system/files"
)

// pipeline is the whole build. Each step starts actions and goes on at once, unless its comment says that it waits.
//
//	sources - compile -+- device IR -+- device link, for each target - registration -+- host link
//	objects, archives -+-------------+-----------------------------------------------+
func (b *build) pipeline(s *plan.Scope) error {
	units, err := b.units()
	if err != nil {
		// A mistake on the command line costs no file.
		b.outputs = nil
		return err
	}
	for _, u := range units {
		if err := u.start(s); err != nil {
			return err
		}
	}
	if b.opts.Phase != options.Link {
		return nil
	}
	l, err := b.newLink(s, units)
	if err != nil {
		return err
	}
	// This waits to learn which sources have offload, though not for their objects.
	pending, err := l.pendingObjects()
	if err != nil {
		return err
	}
	// This waits for clang's answer.
	if err := l.askForCommand(); err != nil {
		return err
	}
	if b.opts.Relocatable {
		// The linker joins the sections of device code, and the final link finds them there.
		l.startHostLink(nil)
		return nil
	}
	// This waits for a trial link, if an archive has device code.
	objects, err := l.objectsWithDeviceCode(pending)
	if err != nil {
		return err
	}
	if !l.needsRuntime(objects) {
		l.startHostLink(nil)
		return nil
	}
	images, err := l.startImages(objects)
	if err != nil {
		return err
	}
	if b.opts.DeviceOnly {
		l.startModule(images, objects)
		return nil
	}
	l.startHostLink(l.startRegistration(images, objects))
	return nil
}

// units checks the inputs and the outputs, and gives a unit for each input that is compiled.
func (b *build) units() ([]*unit, error) {
	var units []*unit
	var problems []error
	for _, in := range b.opts.Inputs {
		if _, err := os.Stat(in.Path); err != nil && in.Path != "-" {
			problems = append(problems, fmt.Errorf("cannot read %q: %w", in.Path, files.Cause(err)))
		} else if in.Language != options.LinkerInput {
			u, err := b.newUnit(in)
			units, problems = append(units, u), append(problems, err)
		} else if b.opts.Phase != options.Link {
			b.warn("%s: linker input unused when not linking", in.Path)
		}
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	if b.opts.DeviceOnly && len(b.Targets) == 0 {
		return nil, errors.New("--offload-device-only needs a target\nnote: add -fopenmp-targets or --offload-arch")
	}
	if b.opts.Phase == options.Link {
		return units, b.expect(b.linkOutput())
	}
	outputs := len(units)
	if b.opts.DeviceOnly {
		outputs *= len(b.Targets)
	}
	if b.opts.Output != "" && outputs > 1 && !b.opts.Deps.Only {
		return nil, fmt.Errorf("-o names one file, but there are %d outputs\nnote: give one source, and with --offload-device-only one architecture", outputs)
	}
	return units, nil
}

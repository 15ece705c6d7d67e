// Package omp is the OpenMP layer of the runtime: target constructs, each device's
// data environment, and the device memory routines. Package core does the rest.
//
// A Runtime is safe for concurrent use. A construct whose images are loaded
// takes no lock but its mapping table's, and allocates no Go memory. Errors are
// returned; the caller decides which of them end the program.
package omp

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/core"
	"github.com/offcc/offcc/runtime/internal/library"
	"github.com/offcc/offcc/runtime/internal/mapping"
)

// A DeviceNumber is an OpenMP device number. The host's is the number of devices.
type DeviceNumber int64

// InitialDevice is omp_initial_device, which also names the host.
const InitialDevice DeviceNumber = -1

// A Runtime serves one process.
type Runtime struct {
	// Core is shared with the process's other layers.
	Core *core.Runtime
	settings
	stderr     io.Writer
	warning    sync.Once
	constructs sync.Pool
}

// New makes the core, with what OpenMP and its environment variables add to config.
func New(config core.Config, getenv func(string) string, stderr io.Writer) (*Runtime, error) {
	s, err := readSettings(getenv)
	if err != nil {
		return nil, err
	}
	if s.policy == offloadDisabled {
		config.Disabled = errors.New("OMP_TARGET_OFFLOAD is disabled")
	}
	config.NewBinder = func(d *core.Device) core.Binder { return globals{mapping.NewTable(d.Unified), new(linkedVariables)} }
	return &Runtime{Core: core.New(config), settings: s, stderr: stderr}, nil
}

// globals keeps declare target variables in a device's mapping table.
type globals struct {
	table  *mapping.Table
	linked *linkedVariables
}

func tableOf(d *core.Device) *mapping.Table { return d.Binder.(globals).table }

func (g globals) Bind(q *core.Queue, e *library.Entry, addr backend.DeviceAddr) (added bool, err error) {
	added = g.table.AddGlobal(e.Addr, e.Size, addr)
	if q.Device.Unified && e.IsReference() {
		err = q.StorePointer(addr, backend.DeviceAddr(e.Addr.Load()))
	} else if added {
		g.linked.add(e)
	}
	return added, err
}

func (g globals) Unbind(e *library.Entry) {
	g.linked.remove(e)
	g.table.RemoveGlobal(e.Addr)
}

func (g globals) LibraryLeaves() { g.table.ForgetNames() }

// logf ignores failure, since there is nowhere else to report it.
func (r *Runtime) logf(format string, args ...any) {
	_, _ = fmt.Fprintf(r.stderr, "offcc: "+format+"\n", args...)
}

// DeviceCount gives the number of devices, the host aside.
func (r *Runtime) DeviceCount() (int, error) {
	set, err := r.Core.Devices()
	if err != nil {
		return 0, err
	}
	return len(set.List), nil
}

// device gives a device, or nil for the host.
func (r *Runtime) device(number DeviceNumber) (*core.Device, error) {
	set, err := r.Core.Devices()
	if err != nil {
		return nil, err
	}
	return pick(set, number)
}

func pick(set *core.Devices, number DeviceNumber) (*core.Device, error) {
	switch count := DeviceNumber(len(set.List)); {
	case number == count || number == InitialDevice:
		return nil, nil
	case number < 0 || number > count:
		return nil, fmt.Errorf("%w: the device number is %d, and omp_get_num_devices() is %d", core.ErrBadDevice, number, count)
	}
	return set.List[number], nil
}

// target gives the device of a construct with its images loaded, or nil if the
// construct is for the host.
func (r *Runtime) target(number DeviceNumber) (*core.Device, *core.Program, error) {
	set, err := r.Core.Devices()
	if err != nil {
		return nil, nil, err
	}
	if len(set.List) == 0 && number >= 0 {
		return nil, nil, r.fallBack(set)
	}
	d, err := pick(set, number)
	if d == nil {
		return nil, nil, err
	}
	p, err := r.Core.Program(d)
	return d, p, err
}

// fallBack says whether a construct may run on the host for want of a device.
func (r *Runtime) fallBack(set *core.Devices) error {
	if r.policy == offloadMandatory {
		return fmt.Errorf("OMP_TARGET_OFFLOAD is mandatory, and there is %w", set.WhyNone())
	}
	r.warning.Do(func() {
		if reason := set.Warning(); reason != "" {
			r.logf("warning: target regions run on the host: %s", reason)
		}
	})
	return nil
}

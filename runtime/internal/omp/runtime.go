// Package omp is the OpenMP offload runtime behind liboffcc's C entry points:
// entry tables, the device list, target constructs and device memory routines.
//
// A Runtime is safe for concurrent use. A construct whose images are loaded
// takes no lock but its mapping table's, and allocates no Go memory. Errors are
// returned; the caller decides which of them end the program.
package omp

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/choice"
	"github.com/offcc/offcc/runtime/internal/engine"
	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/loader"
	"github.com/offcc/offcc/runtime/internal/output"
)

// A DeviceNumber is an OpenMP device number. The host's is the number of devices.
type DeviceNumber int64

// InitialDevice is omp_initial_device, which also names the host.
const InitialDevice DeviceNumber = -1

// Requirements are the flags of `requires` directives.
type Requirements uint64

const requiresUnifiedMemory Requirements = 0x8

// A Runtime serves one process.
type Runtime struct {
	settings
	stderr io.Writer

	// registration guards requirements, and changes to libraries and devices. No library is
	// loaded under it, since the dynamic loader may be waiting for it.
	registration sync.Mutex
	libraries    atomic.Pointer[librarySet]
	requirements Requirements

	opening loader.Gate
	devices atomic.Pointer[deviceSet]
	warning sync.Once

	constructs sync.Pool
	shared     sharedBuffers
}

// A librarySet is immutable, so its address tells whether anything has changed.
type librarySet struct{ list []*library }

// A deviceSet is the outcome of choosing devices. One that has devices is
// final; an empty one holds until the libraries change.
type deviceSet struct {
	list      []*device
	libraries *librarySet
	unified   bool
	// unavailable is nil if no device was wanted.
	unavailable *choice.Unavailable
}

// New makes a runtime that is configured by the environment.
func New(getenv func(string) string, stderr io.Writer) (*Runtime, error) {
	s, err := readSettings(getenv)
	if err != nil {
		return nil, err
	}
	r := &Runtime{settings: s, stderr: stderr}
	r.libraries.Store(new(librarySet))
	return r, nil
}

// logf ignores failure, since there is nowhere else to report it.
func (r *Runtime) logf(format string, args ...any) {
	_, _ = fmt.Fprintf(r.stderr, "offcc: "+format+"\n", args...)
}

// Register enumerates the tables of a program or library: its __tgt_bin_desc,
// and its entries in the old layout.
func (r *Runtime) Register(descriptor hostmem.Addr, legacy Span, isProgram bool) error {
	lib, err := readLibrary(descriptor, legacy)
	if err != nil {
		return err
	}
	lib.isProgram = isProgram
	var required Requirements
	for i := range lib.entries {
		e := &lib.entries[i]
		if r.logEntries {
			r.logf("entry: %s", e)
		}
		if e.kind == requiresEntry {
			required |= Requirements(e.data)
		}
	}
	if err := r.Require(required); err != nil {
		return err
	}
	r.registration.Lock()
	defer r.registration.Unlock()
	r.libraries.Store(&librarySet{append(slices.Clone(r.libraries.Load().list), lib)})
	return nil
}

// Require records `requires` directives.
func (r *Runtime) Require(required Requirements) error {
	r.registration.Lock()
	defer r.registration.Unlock()
	r.requirements |= required
	if set := r.devices.Load(); required&requiresUnifiedMemory != 0 && set != nil && len(set.list) > 0 && !set.unified {
		return errors.New("a library that requires unified_shared_memory was loaded after the devices were opened without it\n" +
			"note: put the requires directive in the program too, or load the library before the first target construct")
	}
	return nil
}

// Unregister runs a library's device destructors. Unless the process is ending,
// when other threads may still be in its kernels, it then unloads its images.
func (r *Runtime) Unregister(descriptor hostmem.Addr, exiting bool) error {
	r.registration.Lock()
	list := r.libraries.Load().list
	i := slices.IndexFunc(list, func(lib *library) bool { return lib.descriptor == descriptor })
	if i >= 0 && !exiting {
		r.libraries.Store(&librarySet{slices.Delete(slices.Clone(list), i, i+1)})
	}
	r.registration.Unlock()
	set := r.devices.Load()
	if i < 0 || set == nil {
		return nil
	}
	var errs []error
	for _, d := range set.list {
		errs = append(errs, d.release(list[i], exiting))
	}
	return errors.Join(errs...)
}

// openDevices chooses the devices at first need.
func (r *Runtime) openDevices() (*deviceSet, error) {
	set := r.settled()
	if set == nil {
		set = r.chooseDevices()
	}
	if set.unavailable != nil && r.choice.Device != choice.Auto {
		return nil, set.unavailable
	}
	return set, nil
}

// settled gives the devices, unless they must be chosen for the present libraries.
func (r *Runtime) settled() *deviceSet {
	if set := r.devices.Load(); set != nil && (len(set.list) > 0 || set.libraries == r.libraries.Load()) {
		return set
	}
	return nil
}

func (r *Runtime) chooseDevices() *deviceSet {
	defer r.opening.Enter()()
	if set := r.settled(); set != nil {
		return set
	}
	r.registration.Lock()
	set := &deviceSet{libraries: r.libraries.Load(), unified: r.requirements&requiresUnifiedMemory != 0}
	var images []choice.Library
	for _, lib := range set.libraries.list {
		if len(lib.images) > 0 {
			images = append(images, lib.keep(lib.images))
		}
	}
	r.registration.Unlock()
	var opened []backend.Device
	if r.policy != offloadDisabled && r.choice.Device != choice.Host && (len(images) > 0 || r.choice.Device != choice.Auto) {
		var err error
		opened, err = r.choice.Choose(images, backend.Options{UnifiedMemory: set.unified})
		errors.As(err, &set.unavailable)
	}
	chosen := r.settle(set, opened)
	if chosen != set {
		for _, d := range opened {
			// The device has done no work, so closing it loses nothing.
			_ = d.Close()
		}
	}
	return chosen
}

// settle makes the opened devices the runtime's, unless another thread was first.
func (r *Runtime) settle(set *deviceSet, opened []backend.Device) *deviceSet {
	r.registration.Lock()
	defer r.registration.Unlock()
	if first := r.settled(); first != nil {
		return first
	}
	for i, d := range opened {
		config := engine.Config{Number: i, Count: len(opened), Listener: r.listener(), Output: output.Stdio()}
		set.list = append(set.list, newDevice(engine.NewDevice(d, config), set.unified))
	}
	r.devices.Store(set)
	return set
}

func (r *Runtime) listener() engine.Listener {
	if !r.logMap && !r.logLaunch {
		return nil
	}
	return func(event engine.Event) {
		wanted := r.logMap
		if event.Kind == engine.ImageLoad || event.Kind == engine.KernelLaunch || event.Kind == engine.KernelDone {
			wanted = r.logLaunch
		}
		if wanted {
			r.logf("%s", event)
		}
	}
}

// DeviceCount gives the number of devices, the host aside.
func (r *Runtime) DeviceCount() (int, error) {
	set, err := r.openDevices()
	if err != nil {
		return 0, err
	}
	return len(set.list), nil
}

// ErrBadDevice is wrapped by errors about a device number.
var ErrBadDevice = errors.New("no such device")

// device gives a device, or nil for the host.
func (r *Runtime) device(number DeviceNumber) (*device, error) {
	set, err := r.openDevices()
	if err != nil {
		return nil, err
	}
	return set.device(number)
}

func (set *deviceSet) device(number DeviceNumber) (*device, error) {
	switch count := DeviceNumber(len(set.list)); {
	case number == count || number == InitialDevice:
		return nil, nil
	case number < 0 || number > count:
		return nil, fmt.Errorf("%w: the device number is %d, and omp_get_num_devices() is %d", ErrBadDevice, number, count)
	}
	return set.list[number], nil
}

// target gives the device of a construct with its images loaded, or nil if the
// construct is for the host.
func (r *Runtime) target(number DeviceNumber) (*device, *program, error) {
	set, err := r.openDevices()
	if err != nil {
		return nil, nil, err
	}
	if len(set.list) == 0 && number >= 0 {
		return nil, nil, r.fallBack(set)
	}
	d, err := set.device(number)
	if d == nil {
		return nil, nil, err
	}
	p, err := r.load(d)
	return d, p, err
}

// fallBack says whether a construct may run on the host for want of a device.
func (r *Runtime) fallBack(set *deviceSet) error {
	switch {
	case r.policy == offloadDisabled:
	case r.policy == offloadMandatory:
		return fmt.Errorf("OMP_TARGET_OFFLOAD is mandatory, and there is %w", r.whyNoDevice(set))
	case set.unavailable != nil:
		r.warning.Do(func() { r.logf("warning: target regions run on the host: %s", set.unavailable.Brief()) })
	case r.choice.Device != choice.Host:
		r.warning.Do(func() { r.logf("warning: target regions run on the host: %s", noImages) })
	}
	return nil
}

const noImages = "the program has no device image; build it with -fopenmp-targets= or --offload-arch="

func (r *Runtime) whyNoDevice(set *deviceSet) error {
	switch {
	case set.unavailable != nil:
		return set.unavailable
	case r.policy == offloadDisabled:
		return errors.New("no usable device: OMP_TARGET_OFFLOAD is disabled")
	case r.choice.Device == choice.Host:
		return errors.New("no usable device: OFFCC_DEVICE is host")
	}
	return errors.New("no usable device: " + noImages)
}

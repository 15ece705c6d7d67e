package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/choice"
	"github.com/offcc/offcc/runtime/internal/core"
	"github.com/offcc/offcc/runtime/internal/library"
	"github.com/offcc/offcc/runtime/internal/output"
	"github.com/offcc/offcc/runtime/internal/tools"
)

// Errors, for errors.Is.
var (
	// ErrNoDevice says that none of the devices asked for can run the module.
	ErrNoDevice = errors.New("no usable device")
	// ErrOutOfMemory says that the device's memory is exhausted.
	ErrOutOfMemory = backend.ErrOutOfMemory
	// ErrClosed says that a device, stream or event was used after Close, or a buffer after Free.
	ErrClosed = errors.New("use of a closed device, stream or event, or of a freed buffer")
	// ErrNotDone says that the time of an event was asked for too early.
	ErrNotDone = backend.ErrNotDone
)

// Options choose a device. The zero value follows OFFCC_DEVICE.
type Options struct {
	// Device is a value of OFFCC_DEVICE, such as "cuda" or "emu". As there,
	// "auto" never picks an emulator.
	Device string
	// Number picks among the usable devices of that kind.
	Number int
	// Stdout and Stderr take what kernels print. They default to the process's.
	Stdout, Stderr io.Writer
}

// A Device is a GPU or an emulator with a module loaded on it.
type Device struct {
	runtime *core.Runtime
	device  *core.Device
	module  *core.Module

	// mu guards what Close must undo.
	mu      sync.Mutex
	buffers map[backend.DeviceAddr]bool
	events  map[*Event]bool
	closed  bool
}

type noDeviceError struct{ error }

func (noDeviceError) Is(target error) bool { return target == ErrNoDevice }

// Open loads the module on a device, and runs its constructors. Each Device has
// its own copy of the module's variables.
func (m *Module) Open(options Options) (*Device, error) {
	settings, err := choice.ParseSettings(options.Device, os.Getenv)
	if err != nil {
		return nil, err
	}
	all, err := tools.All(os.Stderr)
	if err != nil {
		return nil, err
	}
	sink := output.Writers(cmp.Or[io.Writer](options.Stdout, os.Stdout), cmp.Or[io.Writer](options.Stderr, os.Stderr))
	d := &Device{runtime: core.New(core.Config{Choice: settings, Output: sink, Tools: all}),
		buffers: make(map[backend.DeviceAddr]bool), events: make(map[*Event]bool)}
	if err := d.load(m, options.Number); err != nil {
		return nil, errors.Join(err, d.runtime.Close())
	}
	return d, nil
}

func (d *Device) load(m *Module, number int) error {
	if err := d.runtime.Register(&library.Library{Images: m.images, Permanent: true}); err != nil {
		return err
	}
	set, err := d.runtime.Devices()
	switch {
	case err != nil:
		return noDeviceError{err}
	case len(set.List) == 0:
		return noDeviceError{set.WhyNone()}
	case number < 0 || number >= len(set.List):
		return fmt.Errorf("%w: the device number is %d, and there are %d", ErrNoDevice, number, len(set.List))
	}
	d.device = set.List[number]
	program, err := d.runtime.Program(d.device)
	if err == nil {
		d.module = program.Modules()[0]
	}
	return err
}

// Info describes the device.
func (d *Device) Info() DeviceInfo { return newDeviceInfo(d.device.Info) }

func (d *Device) checkOpen() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return ErrClosed
	}
	return nil
}

// do runs work on the device, and waits for it.
func (d *Device) do(work func(*core.Queue) error) error {
	if err := d.checkOpen(); err != nil {
		return err
	}
	return d.device.Do(work)
}

// Close waits for the device's streams, runs the module's destructors, and
// releases the device with its streams, events and buffers.
func (d *Device) Close() error {
	err := d.checkOpen()
	if err != nil {
		return err
	}
	for s := range d.streams {
		err = errors.Join(err, s.Close())
	}
	for _, e := range slices.Collect(maps.Keys(d.events)) {
		err = errors.Join(err, e.Close())
	}
	// Destructors may still use the buffers.
	err = errors.Join(err, d.runtime.UnregisterAll())
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	for addr := range d.buffers {
		err = errors.Join(err, d.device.Backend.Free(addr))
	}
	return errors.Join(err, d.runtime.Close())
}

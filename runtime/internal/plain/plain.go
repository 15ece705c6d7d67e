// Package plain is the layer behind offcc.h, which launches kernels that are no
// OpenMP regions. Each call has finished its work when it returns. It keeps no
// state, and is safe for concurrent use.
package plain

import (
	"errors"
	"fmt"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/core"
	"github.com/offcc/offcc/runtime/internal/hook"
	"github.com/offcc/offcc/runtime/internal/hostmem"
)

// Runtime is offcc.h's view of a process's core.
type Runtime struct{ Core *core.Runtime }

func (r Runtime) device(number int) (*core.Device, error) {
	set, err := r.Core.Devices()
	switch {
	case err != nil:
		return nil, err
	case len(set.List) == 0:
		return nil, set.WhyNone()
	case number < 0 || number >= len(set.List):
		return nil, fmt.Errorf("%w: the device number is %d, and offcc_device_count() is %d", core.ErrBadDevice, number, len(set.List))
	}
	return set.List[number], nil
}

func (r Runtime) program(number int) (*core.Device, *core.Program, error) {
	d, err := r.device(number)
	if err != nil {
		return nil, nil, err
	}
	p, err := r.Core.Program(d)
	return d, p, err
}

// DeviceCount is offcc_device_count.
func (r Runtime) DeviceCount() (int, error) {
	set, err := r.Core.Devices()
	if err != nil {
		return 0, err
	}
	return len(set.List), nil
}

// FindKernel is offcc_find_kernel.
func (r Runtime) FindKernel(name string) (hostmem.Addr, error) {
	if handle, ok := r.Core.FindKernel(name); ok {
		return handle, nil
	}
	return 0, fmt.Errorf("the program has no kernel named %q\nnote: offcc inspect lists its kernels", name)
}

// FindGlobal is offcc_find_global.
func (r Runtime) FindGlobal(device int, name string) (backend.DeviceAddr, uint64, error) {
	d, p, err := r.program(device)
	if err != nil {
		return 0, 0, err
	}
	for _, m := range p.Modules() {
		if addr, size, err := m.Global(name); addr != 0 || err != nil {
			return addr, size, err
		}
	}
	return 0, 0, fmt.Errorf("%s has no variable named %q\nnote: offcc inspect lists the program's variables", d, name)
}

// Alloc is offcc_alloc.
func (r Runtime) Alloc(device int, size uint64) (backend.DeviceAddr, error) {
	d, err := r.device(device)
	if err != nil || size == 0 {
		return 0, err
	}
	addr, err := d.Alloc(size)
	return addr, d.Blame(err)
}

// Free is offcc_free.
func (r Runtime) Free(device int, addr backend.DeviceAddr) error {
	d, err := r.device(device)
	if err != nil || addr == 0 {
		return err
	}
	return d.Blame(d.Free(addr))
}

// Copy is offcc_copy_to_device or offcc_copy_from_device.
func (r Runtime) Copy(device int, toDevice bool, addr backend.DeviceAddr, host hostmem.Addr, size uint64) error {
	d, err := r.device(device)
	switch {
	case err != nil || size == 0:
		return err
	case addr == 0 || host == 0:
		return errors.New("a copy was given a null pointer")
	}
	return d.Blame(d.Do(func(q *core.Queue) error {
		if toDevice {
			return q.CopyToDevice(addr, host.Bytes(size), hook.Variable{Host: host})
		}
		return q.CopyFromDevice(host.Bytes(size), addr, hook.Variable{Host: host})
	}))
}

// A Launch is a call of offcc_launch. Its layout is the shim's struct shim_launch.
type Launch struct {
	Device int64
	Kernel hostmem.Addr
	// Args is an array of Count pointers to the arguments.
	Args  hostmem.Addr
	Count uint64
	Shape core.Shape
}

// Launch is offcc_launch.
func (r Runtime) Launch(l *Launch) error {
	d, p, err := r.program(int(l.Device))
	if err != nil {
		return err
	}
	kernel, _, err := p.Kernel(l.Kernel)
	if errors.Is(err, core.ErrUnknownKernel) {
		return errors.New("the kernel is not one that offcc_find_kernel gave, or its library has been unloaded")
	} else if err != nil {
		return err
	}
	args, err := kernel.PlainArgs(l.Args, int(l.Count))
	if err != nil {
		return err
	}
	return d.Blame(d.Do(func(q *core.Queue) error { return q.Launch(kernel, l.Shape, args) }))
}

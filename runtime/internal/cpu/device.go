// Package cpu is the back end that runs x86-64 images as native code, with
// memory of its own. Kernels spread over the cores through libomp.
//
// Work is done by the time that a stream's method returns, so streams are
// always idle and events always done. Everything is safe for concurrent use.
package cpu

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/hostmem"
)

type device struct {
	options backend.Options
	memory  pool
}

// Open returns the CPU device.
func Open(options backend.Options) ([]backend.Device, error) {
	if runtime.GOARCH != "amd64" {
		return nil, errors.New("the cpu device needs an x86-64 host")
	}
	return []backend.Device{&device{options: options}}, nil
}

func (d *device) Info() backend.Info {
	return backend.Info{Backend: "cpu", Name: "host CPU", Arch: "x86_64",
		ComputeUnits: uint32(runtime.NumCPU()), ThreadsPerUnit: 1, ClockHz: 1e9, UnifiedMemory: d.options.UnifiedMemory}
}

func (d *device) Rank(image *offload.Image) (int, error) {
	if image.Kind != offload.Object || !strings.HasPrefix(image.Triple, "x86_64") {
		return 0, errors.New("it is not x86-64 code")
	}
	return 1, nil
}

func (d *device) Alloc(size uint64) (backend.DeviceAddr, error) {
	addr, err := d.memory.alloc(size)
	return backend.DeviceAddr(addr), err
}

func (d *device) Free(addr backend.DeviceAddr) error { return d.memory.free(hostmem.Addr(addr)) }

func (d *device) AllocHost(size uint64) (backend.HostBuffer, error) {
	addr, err := d.memory.alloc(size)
	if err != nil {
		return backend.HostBuffer{}, err
	}
	clear(addr.Bytes(size))
	return backend.HostBuffer{Bytes: addr.Bytes(size), Addr: backend.DeviceAddr(addr)}, nil
}

func (d *device) FreeHost(buffer backend.HostBuffer) error { return d.Free(buffer.Addr) }

func (d *device) Stream() (backend.Stream, error) { return stream{d}, nil }

func (d *device) Close() error { return d.memory.close() }

type stream struct{ device *device }

func (stream) CopyToDevice(dst backend.DeviceAddr, src []byte) error {
	copy(hostmem.Addr(dst).Bytes(uint64(len(src))), src)
	return nil
}

func (stream) CopyFromDevice(dst []byte, src backend.DeviceAddr) error {
	copy(dst, hostmem.Addr(src).Bytes(uint64(len(dst))))
	return nil
}

func (s stream) CopyOnDevice(dst, src backend.DeviceAddr, size uint64) error {
	return s.CopyToDevice(dst, hostmem.Addr(src).Bytes(size))
}

func (stream) Launch(k backend.Kernel, launch *backend.Launch) error {
	function, ok := k.(*kernel)
	if !ok {
		return fmt.Errorf("a kernel of type %T does not belong to the cpu device", k)
	}
	// A kernel here has no launch environment. flang's read their thread limit in its place.
	if launch.ThreadLimit != 0 {
		binary.LittleEndian.PutUint64(launch.Args, uint64(launch.ThreadLimit))
	}
	return function.call(launch.Args)
}

func (stream) Fill(dst backend.DeviceAddr, value byte, size uint64) error {
	backend.FillBytes(hostmem.Addr(dst).Bytes(size), value)
	return nil
}

func (s stream) Record() (backend.Event, error) {
	event := backend.NewHostEvent(s.device)
	event.Complete(nil)
	return event, nil
}

func (s stream) Wait(event backend.Event) error {
	_, err := backend.HostEventOf(s.device, event)
	return err
}

func (stream) Query() (bool, error) { return true, nil }

func (stream) Sync() error { return nil }

func (stream) Release() {}

package engine

import (
	"errors"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/trace"
)

// A Queue does one construct's work on a device, in order. It takes a stream at
// first need. After Finish it may be reused, for any device.
type Queue struct {
	Device   *Device
	Location hostmem.Location
	// Region is the kernel of the target construct in progress, until Finish.
	Region string

	stream  backend.Stream
	pending bool
	launch  backend.Launch
	// recorder is nil until a construct is traced.
	recorder *trace.Recorder
}

func (q *Queue) begin() (err error) {
	if q.stream == nil {
		if q.stream, err = q.Device.Backend.Stream(); err != nil {
			q.stream = nil
			return err
		}
	}
	q.pending = true
	return nil
}

// Sync waits for the copies that have been started.
func (q *Queue) Sync() error {
	if !q.pending {
		return nil
	}
	q.pending = false
	start := q.recorder.Waiting()
	err := q.stream.Sync()
	if start != 0 {
		q.recorder.Waited(start, err == nil)
	}
	return err
}

// Finish waits for all work and gives the stream back. It returns err, the
// outcome so far, or else the work's failure.
func (q *Queue) Finish(err error) error {
	if failure := q.Sync(); err == nil {
		err = failure
	}
	if q.stream != nil {
		q.stream.Release()
		q.stream = nil
	}
	if q.recorder != nil {
		q.recorder.Finish()
	}
	q.Region, q.recorder = "", nil
	return err
}

// Alloc returns size bytes of device memory.
func (q *Queue) Alloc(size uint64, v Variable) (backend.DeviceAddr, error) {
	start := trace.Begin()
	addr, err := q.Device.Backend.Alloc(size)
	if err == nil {
		if start != 0 {
			q.traceMemory(start, Alloc, v, addr, size, nil)
		}
		q.reportMemory(Alloc, v, addr, size)
		if c := q.Device.Checker; c != nil {
			c.Allocated(addr, v.Padding, size-v.Padding, v.Host, v.Name.String(), q.Location.String())
		}
	}
	return addr, err
}

// Free takes memory that no unfinished work uses. The size is for listeners,
// and may be zero.
func (q *Queue) Free(addr backend.DeviceAddr, size uint64, v Variable) error {
	q.reportMemory(Free, v, addr, size)
	if c := q.Device.Checker; c != nil {
		c.Freed(addr, q.Location.String())
	}
	start := trace.Begin()
	err := q.Device.Backend.Free(addr)
	if start != 0 && err == nil {
		q.traceMemory(start, Free, v, addr, size, nil)
	}
	return err
}

// CopyToDevice starts a copy; src must stay as it is until Sync.
func (q *Queue) CopyToDevice(dst backend.DeviceAddr, src []byte, v Variable) error {
	if err := q.begin(); err != nil {
		return err
	}
	q.reportMemory(CopyToDevice, v, dst, uint64(len(src)))
	if c := q.Device.Checker; c != nil {
		c.CopyingTo(dst, src)
	}
	start := trace.Begin()
	err := q.stream.CopyToDevice(dst, src)
	if start != 0 && err == nil {
		q.traceMemory(start, CopyToDevice, v, dst, uint64(len(src)), src)
	}
	return err
}

// CopyFromDevice starts a copy; dst is ready after Sync.
func (q *Queue) CopyFromDevice(dst []byte, src backend.DeviceAddr, v Variable) error {
	if err := q.begin(); err != nil {
		return err
	}
	q.reportMemory(CopyFromDevice, v, src, uint64(len(dst)))
	if c := q.Device.Checker; c != nil {
		c.CopyingFrom(dst, src)
	}
	start := trace.Begin()
	err := q.stream.CopyFromDevice(dst, src)
	if start != 0 && err == nil {
		q.traceMemory(start, CopyFromDevice, v, src, uint64(len(dst)), dst)
	}
	return err
}

// CopyOnDevice starts a copy within the device.
func (q *Queue) CopyOnDevice(dst, src backend.DeviceAddr, size uint64) error {
	if err := q.begin(); err != nil {
		return err
	}
	q.reportMemory(CopyOnDevice, Variable{}, dst, size)
	if c := q.Device.Checker; c != nil {
		c.CopyingWithin(dst, src, size)
	}
	start := trace.Begin()
	err := q.stream.CopyOnDevice(dst, src, size)
	if start != 0 && err == nil {
		q.traceMemory(start, CopyOnDevice, Variable{}, dst, size, nil)
	}
	return err
}

// write stores the runtime's own data, and waits.
func (q *Queue) write(dst backend.DeviceAddr, src []byte) error {
	if err := q.begin(); err != nil {
		return err
	}
	return errors.Join(q.stream.CopyToDevice(dst, src), q.Sync())
}

// read fetches the runtime's own data, and waits.
func (q *Queue) read(dst []byte, src backend.DeviceAddr) error {
	if err := q.begin(); err != nil {
		return err
	}
	return errors.Join(q.stream.CopyFromDevice(dst, src), q.Sync())
}

// Native holds a vendor's own handles, for OpenMP interop. Each is zero when
// the back end has none.
type Native struct {
	Platform, Device, Context, Stream uintptr
}

// Native gives the handles of the queue's device and, if asked, of its stream,
// which the program may give work to until Finish.
func (q *Queue) Native(withStream bool) (n Native, err error) {
	if d, ok := q.Device.Backend.(interface {
		NativeHandles() (platform, device, context uintptr)
	}); ok {
		n.Platform, n.Device, n.Context = d.NativeHandles()
	}
	if !withStream {
		return n, nil
	}
	if err := q.begin(); err != nil {
		return n, err
	}
	if s, ok := q.stream.(interface{ NativeHandle() uintptr }); ok {
		n.Stream = s.NativeHandle()
	}
	return n, nil
}

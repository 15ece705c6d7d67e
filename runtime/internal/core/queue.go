package core

import (
	"errors"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/hook"
	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/output"
)

// A Queue does work on a device, in order, and tells the tools of each step. It
// takes a stream at first need. After Finish it may be reused, for any device.
type Queue struct {
	Device   *Device
	Location hostmem.Location
	// Region is the kernel of the target construct in progress, until Finish.
	Region string

	stream  backend.Stream
	pending bool
	launch  backend.Launch
	// printing has the output of the kernels that have not been waited for.
	printing []*output.Buffer
	tools    hook.Session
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

func (q *Queue) wants(kind hook.Kind) bool { return !q.tools.Ignores(kind) && q.ask(kind) }

// ask is apart so that wants can be inlined.
//
//go:noinline
func (q *Queue) ask(kind hook.Kind) bool { return q.tools.Wants(&q.Device.hook, kind) }

// before starts an event that some tool wants. q.tools.After ends it.
func (q *Queue) before(e *hook.Event) *hook.Event {
	e.Device, e.Location, e.Region = q.Device.Number, q.Location, q.Region
	return q.tools.Before(e)
}

// announce reports an event that takes no time.
func (q *Queue) announce(e *hook.Event) error {
	if !q.ask(e.Kind) {
		return nil
	}
	q.before(e)
	return q.tools.After(nil)
}

// Sync waits for the work that has been started.
func (q *Queue) Sync() (err error) {
	if !q.pending {
		return nil
	}
	q.pending = false
	if q.wants(hook.Wait) {
		q.before(&hook.Event{Kind: hook.Wait})
		err = q.tools.After(q.stream.Sync())
	} else {
		err = q.stream.Sync()
	}
	if len(q.printing) > 0 || err != nil {
		err = q.endOutput(err)
	}
	return err
}

// endOutput prints what is left, and lets a kernel that failed say why.
func (q *Queue) endOutput(err error) error {
	if err != nil {
		err = q.Device.explainFailure(err)
	}
	for _, printed := range q.printing {
		err = printed.End(err)
	}
	q.printing = q.printing[:0]
	return err
}

// Query says whether all work has ended. If so, it counts as a Sync.
func (q *Queue) Query() (idle bool, err error) {
	if !q.pending {
		return true, nil
	}
	if idle, err = q.stream.Query(); err != nil {
		q.pending = false
		return true, q.endOutput(err)
	}
	if !idle {
		return false, nil
	}
	return true, q.Sync()
}

// Record gives an event that is done when the work so far is. The caller releases it.
func (q *Queue) Record() (backend.Event, error) {
	// Tools may read a copy's data until the wait, and the event would let the program change it.
	if q.wants(hook.Wait) {
		if err := q.Sync(); err != nil {
			return nil, err
		}
	}
	if err := q.begin(); err != nil {
		return nil, err
	}
	return q.stream.Record()
}

// Wait makes later work wait for an event. The host does not wait.
func (q *Queue) Wait(event backend.Event) error {
	if err := q.begin(); err != nil {
		return err
	}
	return q.stream.Wait(event)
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
	q.tools.Finish()
	q.Region = ""
	return err
}

// Alloc returns size bytes of device memory.
func (q *Queue) Alloc(size uint64, v hook.Variable) (addr backend.DeviceAddr, err error) {
	if !q.wants(hook.Alloc) {
		return q.Device.Backend.Alloc(size)
	}
	e := q.before(&hook.Event{Kind: hook.Alloc, Variable: v, Bytes: size})
	addr, err = q.Device.Backend.Alloc(size)
	e.Addr = addr
	return addr, q.tools.After(err)
}

// Free takes memory that no unfinished work uses. The size is for tools, and may be zero.
func (q *Queue) Free(addr backend.DeviceAddr, size uint64, v hook.Variable) error {
	if !q.wants(hook.Free) {
		return q.Device.Backend.Free(addr)
	}
	q.before(&hook.Event{Kind: hook.Free, Variable: v, Addr: addr, Bytes: size})
	return q.tools.After(q.Device.Backend.Free(addr))
}

// CopyToDevice starts a copy; src must stay as it is until that has ended.
func (q *Queue) CopyToDevice(dst backend.DeviceAddr, src []byte, v hook.Variable) error {
	if err := q.begin(); err != nil {
		return err
	}
	if !q.wants(hook.CopyToDevice) {
		return q.stream.CopyToDevice(dst, src)
	}
	q.before(&hook.Event{Kind: hook.CopyToDevice, Variable: v, Addr: dst, Bytes: uint64(len(src)), Data: src})
	return q.tools.After(q.stream.CopyToDevice(dst, src))
}

// CopyFromDevice starts a copy; dst is ready when that has ended.
func (q *Queue) CopyFromDevice(dst []byte, src backend.DeviceAddr, v hook.Variable) error {
	if err := q.begin(); err != nil {
		return err
	}
	if !q.wants(hook.CopyFromDevice) {
		return q.stream.CopyFromDevice(dst, src)
	}
	q.before(&hook.Event{Kind: hook.CopyFromDevice, Variable: v, Addr: src, Bytes: uint64(len(dst)), Data: dst})
	return q.tools.After(q.stream.CopyFromDevice(dst, src))
}

// CopyOnDevice starts a copy within the device.
func (q *Queue) CopyOnDevice(dst, src backend.DeviceAddr, size uint64) error {
	if err := q.begin(); err != nil {
		return err
	}
	if !q.wants(hook.CopyOnDevice) {
		return q.stream.CopyOnDevice(dst, src, size)
	}
	q.before(&hook.Event{Kind: hook.CopyOnDevice, Addr: dst, Source: src, Bytes: size})
	return q.tools.After(q.stream.CopyOnDevice(dst, src, size))
}

// Fill starts to set size bytes.
func (q *Queue) Fill(dst backend.DeviceAddr, value byte, size uint64) error {
	if err := q.begin(); err != nil {
		return err
	}
	if !q.wants(hook.Fill) {
		return q.stream.Fill(dst, value, size)
	}
	q.before(&hook.Event{Kind: hook.Fill, Addr: dst, Bytes: size})
	return q.tools.After(q.stream.Fill(dst, value, size))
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

// Native gives the vendor's handles of the queue's device and, if asked, of its
// stream, which the program may give work to until Finish.
func (q *Queue) Native(withStream bool) (n backend.Native, err error) {
	if d, ok := q.Device.Backend.(backend.NativeDevice); ok {
		n = d.Native()
	}
	if !withStream {
		return n, nil
	}
	if err := q.begin(); err != nil {
		return n, err
	}
	if s, ok := q.stream.(backend.NativeStream); ok {
		n.Stream = s.NativeHandle()
	}
	return n, nil
}

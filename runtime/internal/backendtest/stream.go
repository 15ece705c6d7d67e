package backendtest

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/offcc/offcc/runtime/internal/backend"
)

// Stream implements backend.Device.
func (d *Device) Stream() (backend.Stream, error) { return &stream{device: d}, nil }

// A stream is a chain of operations.
type stream struct {
	device *Device
	// last is nil when the stream is idle.
	last *operation
}

// An operation runs, after those before it, on the first goroutine that waits for it.
type operation struct {
	previous *operation
	work     func() error
	once     sync.Once
	err      error
	done     atomic.Bool
	queries  atomic.Int32
}

func (op *operation) finish() error {
	if op == nil {
		return nil
	}
	op.once.Do(func() {
		if op.err = op.previous.finish(); op.err == nil {
			// Let other goroutines meet the work in flight.
			runtime.Gosched()
			op.err = op.work()
		}
		op.done.Store(true)
	})
	return op.err
}

// query lets the work run only for a caller that keeps asking.
func (op *operation) query() (bool, error) {
	const patience = 4
	if op != nil && !op.done.Load() && op.queries.Add(1) <= patience {
		return false, nil
	}
	return true, op.finish()
}

func (s *stream) enqueue(work func() error) error {
	s.last = &operation{previous: s.last, work: work}
	return nil
}

func (s *stream) withMemory(addr backend.DeviceAddr, size int, use func([]byte)) error {
	if size == 0 {
		return nil
	}
	return s.enqueue(func() error {
		memory, err := s.device.Memory(addr, size)
		use(memory)
		return err
	})
}

func (s *stream) CopyToDevice(dst backend.DeviceAddr, src []byte) error {
	s.device.count(&s.device.counts.ToDevice, 1)
	return s.withMemory(dst, len(src), func(memory []byte) { copy(memory, src) })
}

func (s *stream) CopyFromDevice(dst []byte, src backend.DeviceAddr) error {
	s.device.count(&s.device.counts.FromDevice, 1)
	return s.withMemory(src, len(dst), func(memory []byte) { copy(dst, memory) })
}

func (s *stream) CopyOnDevice(dst, src backend.DeviceAddr, size uint64) error {
	memory, err := s.device.Memory(src, int(size))
	if err != nil {
		return err
	}
	return s.CopyToDevice(dst, memory)
}

func (s *stream) Fill(dst backend.DeviceAddr, value byte, size uint64) error {
	return s.withMemory(dst, int(size), func(memory []byte) { backend.FillBytes(memory, value) })
}

func (s *stream) Launch(kernel backend.Kernel, launch *backend.Launch) error {
	snapshot := *launch
	snapshot.Args = slices.Clone(launch.Args)
	return s.enqueue(func() error { return kernel.(Kernel)(&snapshot) })
}

func (s *stream) Record() (backend.Event, error) {
	e := &event{device: s.device}
	err := s.enqueue(func() error { e.at = time.Now(); return nil })
	e.op = s.last
	return e, err
}

func (s *stream) Wait(awaited backend.Event) error {
	if e, ok := awaited.(*event); ok && e.device == s.device {
		return s.enqueue(e.Sync)
	}
	return backend.ErrForeignEvent
}

func (s *stream) Query() (bool, error) {
	if idle, _ := s.last.query(); !idle {
		return false, nil
	}
	return true, s.Sync()
}

func (s *stream) Sync() error {
	last := s.last
	s.last = nil
	return last.finish()
}

func (s *stream) Release() {
	if s.last != nil {
		panic("a stream was released with work queued")
	}
}

type event struct {
	device *Device
	op     *operation
	at     time.Time
}

func (e *event) Query() (bool, error) { return e.op.query() }
func (e *event) Sync() error          { return e.op.finish() }
func (e *event) Release() error       { return nil }

func (e *event) Since(start backend.Event) (time.Duration, error) {
	first, ok := start.(*event)
	if !ok || first.device != e.device {
		return 0, backend.ErrForeignEvent
	}
	if err := backend.RequireDone(first, e); err != nil {
		return 0, err
	}
	return e.at.Sub(first.at), nil
}

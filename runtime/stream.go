package runtime

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/core"
)

// A Stream runs work in order, in the background. Streams run independently of
// each other and of the Device's own methods, unless one waits for another's Event.
//
// Work is done once Sync returns, once Query says so, or once an Event that was
// recorded after it is done. A kernel's failure is reported by the next Sync or
// Query, or by an earlier call that had to wait.
type Stream struct {
	device *Device

	mu    sync.Mutex
	queue core.Queue
	// failure was found by a wait that was not the user's.
	failure error
	closed  bool
}

// openStreams has every Stream as a key until it is closed. A device may be writing
// to memory that only a stream refers to, so the collector must not take one.
var openStreams sync.Map

// NewStream makes an idle stream.
func (d *Device) NewStream() (*Stream, error) {
	if err := d.checkOpen(); err != nil {
		return nil, err
	}
	s := &Stream{device: d, queue: core.Queue{Device: d.device}}
	openStreams.Store(s, true)
	return s, nil
}

// streams yields the device's open streams.
func (d *Device) streams(yield func(*Stream) bool) {
	for key := range openStreams.Range {
		if s := key.(*Stream); s.device == d && !yield(s) {
			return
		}
	}
}

func (s *Stream) start(work func(*core.Queue) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	return work(&s.queue)
}

// Launch starts the named kernel. Its arguments are buffers and values: In, Out
// and InOut are for Device.Launch, which waits.
func (s *Stream) Launch(name string, shape Shape, args ...Arg) error {
	l, err := s.device.prepare(name, shape, args)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(l.args, func(a argument) bool { return a.isSlice() }); i >= 0 {
		return fmt.Errorf("argument %d of kernel %s is a slice, which a stream can't take: pass a buffer", i, name)
	}
	return s.start(l.start)
}

// Sync waits for all of the stream's work, and reports the first failure.
func (s *Stream) Sync() error { return s.start(s.finish) }

func (s *Stream) finish(q *core.Queue) error {
	failure := s.failure
	s.failure = nil
	return q.Finish(failure)
}

// drain waits, and keeps any failure for the user's next wait.
func (s *Stream) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = s.queue.Finish(s.failure)
}

// Query says whether all of the stream's work is done, without waiting for it.
func (s *Stream) Query() (done bool, err error) {
	err = s.start(func(q *core.Queue) error {
		if done, err = q.Query(); !done {
			return err
		}
		s.failure = cmp.Or(s.failure, err)
		return s.finish(q)
	})
	return done || err != nil, err
}

// Record gives an event that is done when the stream's work so far is.
func (s *Stream) Record() (*Event, error) {
	d := s.device
	e := &Event{device: d}
	err := s.start(func(q *core.Queue) (err error) {
		e.event, err = q.Record()
		return err
	})
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.events[e] = true
	return e, nil
}

// Wait makes the stream's later work wait for an event of the same device. The
// caller does not wait.
func (s *Stream) Wait(e *Event) error {
	if e.closed.Load() {
		return ErrClosed
	}
	return s.start(func(q *core.Queue) error { return q.Wait(e.event) })
}

// Close is Sync, after which the stream can't be used. Its events still can.
func (s *Stream) Close() error {
	return s.start(func(q *core.Queue) error {
		s.closed = true
		defer openStreams.Delete(s)
		return s.finish(q)
	})
}

// An Event is one point in a stream's work.
type Event struct {
	device *Device
	event  backend.Event
	closed atomic.Bool
}

// Query says whether the event is done, without waiting for it.
func (e *Event) Query() (done bool, err error) {
	if e.closed.Load() {
		return true, ErrClosed
	}
	return e.event.Query()
}

// Sync waits until the event is done.
func (e *Event) Sync() error {
	if e.closed.Load() {
		return ErrClosed
	}
	return e.event.Sync()
}

// Since gives the time from start to e, by the device's clock. It fails with
// ErrNotDone unless both are done.
func (e *Event) Since(start *Event) (time.Duration, error) {
	if e.closed.Load() || start.closed.Load() {
		return 0, ErrClosed
	}
	return e.event.Since(start.event)
}

// Close releases the event. Streams that wait for it are not affected.
func (e *Event) Close() error {
	if e.closed.Swap(true) {
		return ErrClosed
	}
	d := e.device
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.events, e)
	return e.event.Release()
}

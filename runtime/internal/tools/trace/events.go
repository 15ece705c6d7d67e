package trace

import (
	"time"

	"github.com/offcc/offcc/internal/wire/tracewire"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/hook"
)

// Subscriber turns the hook's events into records. A tracer may attach at any
// time, so each construct looks for one.
type Subscriber struct{}

// Listen implements hook.Subscriber.
func (Subscriber) Listen(loading bool) (hook.Listener, hook.Kinds) {
	if loading {
		forget()
	}
	if !listening() {
		return nil, 0
	}
	return newRecorder(), 1<<hook.ImageLoad | hook.Memory | 1<<hook.Launch | 1<<hook.Wait
}

func newRecord(kind tracewire.Kind, e *hook.Event, name string) tracewire.Record {
	return tracewire.Record{Header: tracewire.Header{Kind: kind, Device: int32(e.Device), Bytes: e.Bytes}, Name: name}
}

func (r *recorder) Before(e *hook.Event) {
	switch e.Kind {
	case hook.Wait:
		r.waiting = now()
	case hook.Launch:
		e.Launch.Timed = true
		r.kernel = newRecord(tracewire.KernelLaunch, e, e.Symbol)
		r.kernel.Location, r.kernel.Grid, r.kernel.Block = locationOf(e.Location), e.Launch.Grid, e.Launch.Block
		r.started = r.launch(&r.kernel)
	default:
		r.started = now()
	}
}

func (r *recorder) After(e *hook.Event) error {
	switch {
	case e.Kind == hook.Wait:
		r.waited = now()
		r.reportCopies(time.Duration(r.waited-r.waiting), e.Err == nil)
	case e.Kind == hook.Launch:
		r.kernelDone(e)
	case e.Err != nil:
	case e.Kind == hook.ImageLoad:
		record := newRecord(tracewire.ImageLoad, e, backend.ImageName(e.Image))
		record.Start, record.Duration = r.started, since(r.started)
		r.report(&record)
	default:
		r.memory(e)
	}
	return nil
}

// kernelDone ends the kernel with the wait for it, which leaves out the printing of its output.
func (r *recorder) kernelDone(e *hook.Event) {
	r.kernel.Kind, r.kernel.Duration = tracewire.KernelDone, time.Duration(r.waited-r.started)
	if timer, ok := e.Stream.(backend.KernelTimer); ok && e.Err == nil {
		// A clock that fails must not fail the program: the host's time stands in.
		if ran, err := timer.KernelTime(); err == nil {
			r.kernel.DeviceTime = max(ran, 1)
		}
	}
	r.report(&r.kernel)
}

// memoryKinds counts a fill as a copy on the device, since the records have no kind for it.
var memoryKinds = [...]tracewire.Kind{
	hook.Alloc: tracewire.Alloc, hook.Free: tracewire.Free,
	hook.CopyToDevice: tracewire.CopyToDevice, hook.CopyFromDevice: tracewire.CopyFromDevice,
	hook.CopyOnDevice: tracewire.CopyOnDevice, hook.Fill: tracewire.CopyOnDevice,
}

func (r *recorder) memory(e *hook.Event) {
	duration := since(r.started)
	record := newRecord(memoryKinds[e.Kind], e, nameOf(e.Name))
	record.Start, record.Duration, record.Location, record.Region = r.started, duration, locationOf(e.Location), e.Region
	record.Host, record.Addr = uint64(e.Host), uint64(e.Addr)
	if e.Kind == hook.Alloc || e.Kind == hook.Free {
		r.report(&record)
	} else {
		r.noteCopy(&record, e.Data)
	}
}

package cuda

// #include "calls.h"
import "C"

import (
	"errors"
	"time"

	"github.com/offcc/offcc/runtime/internal/backend"
)

type event struct {
	device *device
	handle C.CUevent
}

func (s *stream) Record() (backend.Event, error) {
	d := s.device
	handle, err := d.newEvent()
	if err != nil {
		return nil, err
	}
	s.busy = true
	if err := s.record(handle); err != nil {
		return nil, errors.Join(err, d.destroyEvent(handle))
	}
	return &event{d, handle}, nil
}

func (d *device) own(other backend.Event) (*event, error) {
	if e, ok := other.(*event); ok && e.device == d {
		return e, nil
	}
	return nil, backend.ErrForeignEvent
}

func (s *stream) Wait(awaited backend.Event) error {
	d := s.device
	e, err := d.own(awaited)
	if err != nil {
		return err
	}
	s.busy = true
	return d.check("cuStreamWaitEvent", C.call_cuStreamWaitEvent(d.api, d.context, s.handle, e.handle, C.CU_EVENT_WAIT_DEFAULT))
}

func (e *event) Query() (bool, error) {
	d := e.device
	result := C.call_cuEventQuery(d.api, d.context, e.handle)
	if result == C.CUDA_ERROR_NOT_READY {
		return false, nil
	}
	return true, d.check("cuEventQuery", result)
}

func (e *event) Sync() error {
	d := e.device
	return d.check("cuEventSynchronize", C.call_cuEventSynchronize(d.api, d.context, e.handle))
}

func (e *event) Since(start backend.Event) (time.Duration, error) {
	first, err := e.device.own(start)
	if err == nil {
		err = backend.RequireDone(first, e)
	}
	if err != nil {
		return 0, err
	}
	return e.device.elapsed(first.handle, e.handle, new(C.float))
}

// Release need not wait: the driver keeps an event until the device is done with it.
func (e *event) Release() error { return e.device.destroyEvent(e.handle) }

// elapsed takes the place for the driver's answer, so that it allocates nothing.
func (d *device) elapsed(start, end C.CUevent, milliseconds *C.float) (time.Duration, error) {
	err := d.check("cuEventElapsedTime", C.call_cuEventElapsedTime(d.api, d.context, milliseconds, start, end))
	return time.Duration(float64(*milliseconds) * float64(time.Millisecond)), err
}

func (d *device) newEvent() (C.CUevent, error) {
	var event C.CUevent
	err := d.check("cuEventCreate", C.call_cuEventCreate(d.api, d.context, &event, C.CU_EVENT_DEFAULT))
	return event, err
}

func (d *device) destroyEvent(event C.CUevent) error {
	return d.checkRelease("cuEventDestroy", C.call_cuEventDestroy_v2(d.api, d.context, event))
}

func (s *stream) record(event C.CUevent) error {
	d := s.device
	return d.check("cuEventRecord", C.call_cuEventRecord(d.api, d.context, event, s.handle))
}

package cuda

// #include "calls.h"
import "C"

import (
	"errors"
	"time"
)

// A timer is a pair of events that the GPU stamps around a kernel.
type timer struct {
	start, end C.CUevent
	// milliseconds lives here so that reading it allocates nothing.
	milliseconds *C.float
}

func (s *stream) startTimer() error {
	if s.timer == nil {
		start, err := s.device.newEvent()
		if err != nil {
			return err
		}
		end, err := s.device.newEvent()
		if err != nil {
			return errors.Join(err, s.device.destroyEvent(start))
		}
		s.timer = &timer{start: start, end: end, milliseconds: new(C.float)}
	}
	return s.record(s.timer.start)
}

func (s *stream) record(event C.CUevent) error {
	d := s.device
	return d.check("cuEventRecord", C.call_cuEventRecord(d.api, d.context, event, s.handle))
}

// KernelTime implements backend.KernelTimer.
func (s *stream) KernelTime() (time.Duration, error) {
	d, t := s.device, s.timer
	if t == nil {
		return 0, errors.New("no launch was timed")
	}
	err := d.check("cuEventElapsedTime", C.call_cuEventElapsedTime(d.api, d.context, t.milliseconds, t.start, t.end))
	return time.Duration(float64(*t.milliseconds) * float64(time.Millisecond)), err
}

func (s *stream) destroyTimer() error {
	if s.timer == nil {
		return nil
	}
	return errors.Join(s.device.destroyEvent(s.timer.start), s.device.destroyEvent(s.timer.end))
}

func (d *device) newEvent() (C.CUevent, error) {
	var event C.CUevent
	err := d.check("cuEventCreate", C.call_cuEventCreate(d.api, d.context, &event, C.CU_EVENT_DEFAULT))
	return event, err
}

func (d *device) destroyEvent(event C.CUevent) error {
	return d.checkRelease("cuEventDestroy", C.call_cuEventDestroy_v2(d.api, d.context, event))
}

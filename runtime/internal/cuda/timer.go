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

// KernelTime implements backend.KernelTimer.
func (s *stream) KernelTime() (time.Duration, error) {
	d, t := s.device, s.timer
	if t == nil {
		return 0, errors.New("no launch was timed")
	}
	return d.elapsed(t.start, t.end, t.milliseconds)
}

func (s *stream) destroyTimer() error {
	if s.timer == nil {
		return nil
	}
	return errors.Join(s.device.destroyEvent(s.timer.start), s.device.destroyEvent(s.timer.end))
}

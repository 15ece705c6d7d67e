package hsa

// #include "calls.h"
import "C"

import (
	"errors"
	"time"
)

var (
	errNotProfiled = errors.New("no launch has been timed on a queue that is profiled")
	errNotEnded    = errors.New("the timed kernel has not been waited for")
)

// A timer holds the outcome of a stream's last timed launch.
type timer struct {
	// signal is that launch's until Sync, which reads it before it is reused.
	signal C.hsa_signal_t
	times  C.hsa_amd_profiling_dispatch_time_t
	err    error
}

func (s *stream) startTimer(done C.hsa_signal_t) {
	if s.timer = (timer{}); s.queue.profiled {
		s.timer.signal, s.timer.err = done, errNotEnded
	}
}

func (s *stream) stopTimer(failure error) {
	t, d := &s.timer, s.device
	if t.signal.handle == 0 {
		return
	}
	if t.err = failure; failure == nil {
		// C may not be given a pointer into the stream, which holds Go pointers.
		var times C.hsa_amd_profiling_dispatch_time_t
		status := C.call_hsa_amd_profiling_get_dispatch_time(d.api, d.gpu.agent, t.signal, &times)
		t.times, t.err = times, d.check("hsa_amd_profiling_get_dispatch_time", status)
	}
	t.signal.handle = 0
}

// KernelTime makes a stream a backend.KernelTimer.
func (s *stream) KernelTime() (time.Duration, error) {
	switch t := &s.timer; {
	case t.err != nil:
		return 0, t.err
	case t.times.start == 0 || t.times.end < t.times.start:
		return 0, errNotProfiled
	default:
		return s.device.between(t.times.start, t.times.end), nil
	}
}

// between gives the time from one reading of the system clock to another.
func (sys *system) between(start, end C.uint64_t) time.Duration {
	return time.Duration(float64(int64(end-start)) * float64(time.Second) / float64(sys.ticksPerSecond))
}

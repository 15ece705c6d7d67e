// Package trace hands the runtime's events to whoever listens: to the USDT
// probes, and to an offcc trace that has no eBPF.
//
// While nobody listens, Begin reads three words, and nothing else here runs.
// The functions are safe for concurrent use. A Recorder belongs to one
// goroutine at a time.
package trace

/*
#cgo CFLAGS: -Wall -Werror
#cgo noescape offcc_trace_fire
#cgo nocallback offcc_trace_fire
#include "probes.h"
*/
import "C"

import (
	"bytes"
	"cmp"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"github.com/offcc/offcc/internal/tracewire"
)

var semaphores = (*[tracewire.Kinds / 4]atomic.Uint64)(unsafe.Pointer(&C.offcc_trace_semaphores))

func probed() bool { return semaphores[0].Load()|semaphores[1].Load() != 0 }

// Begin gives the time at which an operation starts, or zero if nobody listens.
func Begin() tracewire.Time {
	if !probed() && recording.Load() == nil {
		return 0
	}
	return now()
}

// epoch pairs a reading of Go's monotonic clock with the system's, of which Go shows only differences.
var epoch = sync.OnceValues(func() (time.Time, tracewire.Time) {
	const clockMonotonic = 1
	var system syscall.Timespec
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clockMonotonic, uintptr(unsafe.Pointer(&system)), 0)
	return time.Now(), tracewire.Time(system.Nano())
})

func now() tracewire.Time {
	own, system := epoch()
	return system + tracewire.Time(time.Since(own))
}

// A Recorder reports the events of one queue.
type Recorder struct {
	// copies have been started, and not waited for.
	copies []pendingCopy
	buffer [tracewire.MaxBytes]byte
}

// Launch reports a kernel that is about to start, and sets the record's Start.
func (r *Recorder) Launch(record *tracewire.Record) {
	r.flush(0, false)
	record.Kind, record.Start, record.Thread = tracewire.KernelLaunch, now(), uint32(syscall.Gettid())
	r.emit(record)
}

// Since gives the time that has passed since Begin or Launch.
func Since(start tracewire.Time) time.Duration { return time.Duration(now() - start) }

// Report reports an operation whose Duration is set.
func (r *Recorder) Report(record *tracewire.Record) {
	if record.Thread == 0 {
		record.Thread = uint32(syscall.Gettid())
	}
	r.emit(record)
}

func (r *Recorder) emit(record *tracewire.Record) {
	encoded := record.Encode(&r.buffer)
	if link := recording.Load(); link != nil {
		link.write(encoded)
	}
	if !probed() {
		return
	}
	name := encoded[tracewire.HeaderBytes:]
	location := name[bytes.IndexByte(name, 0)+1:]
	C.offcc_trace_fire(C.int(record.Kind), C.int64_t(record.Device), C.uint64_t(record.Bytes),
		(*C.char)(unsafe.Pointer(&name[0])), (*C.char)(unsafe.Pointer(&location[0])),
		C.int64_t(cmp.Or(record.DeviceTime, record.Duration)), unsafe.Pointer(&encoded[0]))
}

func probesAddress() uint64 { return uint64(C.offcc_trace_probes_address()) }

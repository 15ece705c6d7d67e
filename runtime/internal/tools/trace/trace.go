// Package trace hands the runtime's events to whoever listens: to the USDT
// probes, and to an offcc trace that has no eBPF.
//
// While nobody listens, each construct reads four words, and makes no call into C.
// The functions are safe for concurrent use. A recorder belongs to one
// goroutine at a time.
package trace

/*
#cgo CFLAGS: -Wall -Werror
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

	"github.com/offcc/offcc/internal/wire/tracewire"
)

// semaphores has four to a word.
var semaphores = (*[3]atomic.Uint64)(unsafe.Pointer(&C.offcc_trace_semaphores))

const batchProbe = tracewire.Kinds

func probed(probe tracewire.Kind) bool { return uint16(semaphores[probe/4].Load()>>(probe%4*16)) != 0 }

func listening() bool {
	return semaphores[0].Load()|semaphores[1].Load()|semaphores[2].Load() != 0 || recording.Load() != nil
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

func since(start tracewire.Time) time.Duration { return time.Duration(now() - start) }

// A recorder reports the events of one construct. A probe that somebody listens
// to costs microseconds, so offcc trace gets them in batches: as a kernel
// starts, since that may never end, and at Finish.
type recorder struct {
	thread uint32
	// copies have been started, and not waited for.
	copies []pendingCopy
	// batch holds count records.
	batch []byte
	count uint64

	// started is the start of the event in progress, and waiting that of a wait, which may lie within it.
	started, waiting tracewire.Time
	// waited is the end of the last wait, and kernel the record of the last launch.
	waited tracewire.Time
	kernel tracewire.Record
}

var recorders = sync.Pool{New: func() any { return &recorder{batch: make([]byte, 0, tracewire.MaxBatchBytes)} }}

// newRecorder gives a recorder for the calling thread, until Finish.
func newRecorder() *recorder {
	r := recorders.Get().(*recorder)
	r.thread = uint32(C.offcc_trace_thread())
	return r
}

// Finish sends what is left.
func (r *recorder) Finish() {
	r.reportCopies(0, false)
	r.send()
	recorders.Put(r)
}

// launch reports a kernel that is about to start, and sets the record's Start. It
// gives the time after that, from which to measure the kernel.
func (r *recorder) launch(record *tracewire.Record) tracewire.Time {
	r.reportCopies(0, false)
	record.Start = now()
	r.report(record)
	r.send()
	return now()
}

// report reports an event that needs no more than its thread.
func (r *recorder) report(record *tracewire.Record) {
	if len(r.batch) > tracewire.MaxBatchBytes-tracewire.MaxBytes {
		r.send()
	}
	start := len(r.batch)
	record.Thread = r.thread
	r.batch, r.count = record.Append(r.batch), r.count+1
	if !probed(record.Kind) {
		return
	}
	name := r.batch[start+tracewire.HeaderBytes:]
	location := name[bytes.IndexByte(name, 0)+1:]
	C.offcc_trace_event(C.int(record.Kind), C.int64_t(record.Device), C.uint64_t(record.Bytes),
		(*C.char)(unsafe.Pointer(&name[0])), (*C.char)(unsafe.Pointer(&location[0])),
		C.int64_t(cmp.Or(record.DeviceTime, record.Duration)), C.uint64_t(record.Addr))
}

func (r *recorder) send() {
	if r.count == 0 {
		return
	}
	if link := recording.Load(); link != nil {
		link.write(r.batch, r.count)
	}
	if probed(batchProbe) {
		C.offcc_trace_batch(unsafe.Pointer(&r.batch[0]), C.uint64_t(len(r.batch)), C.uint64_t(r.count))
	}
	r.batch, r.count = r.batch[:0], 0
}

// ProbesAddress gives an address in the code that holds the probes.
func ProbesAddress() uint64 { return uint64(C.offcc_trace_probes_address()) }

package engine

import (
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/wire/tracewire"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/trace"
)

// The functions here run only while somebody traces. They report the same
// events as a Listener hears, each once its time is known.

func (q *Queue) newRecord(start tracewire.Time, kind EventKind, name string) tracewire.Record {
	if q.recorder == nil {
		q.recorder = trace.NewRecorder()
	}
	return tracewire.Record{Header: tracewire.Header{Kind: kind, Start: start, Device: int32(q.Device.Number)}, Name: name}
}

func (q *Queue) traceLoad(start tracewire.Time, image *offload.Image) {
	record := q.newRecord(start, ImageLoad, ImageName(image))
	record.Duration, record.Bytes = trace.Since(start), uint64(len(image.Data))
	q.recorder.Report(&record)
}

// traceMemory takes the host's side of a copy as data.
func (q *Queue) traceMemory(start tracewire.Time, kind EventKind, v Variable, addr backend.DeviceAddr, size uint64, data []byte) {
	duration := trace.Since(start)
	record := q.newRecord(start, kind, trace.Name(v.Name))
	record.Duration, record.Location, record.Region = duration, trace.Location(q.Location), q.Region
	record.Host, record.Addr, record.Bytes = uint64(v.Host), uint64(addr), size
	if kind == Alloc || kind == Free {
		q.recorder.Report(&record)
	} else {
		q.recorder.Copy(&record, data)
	}
}

func (q *Queue) launchTraced(k *Kernel, r *resolvedKernel) error {
	record := q.newRecord(0, KernelLaunch, k.Name)
	record.Location, record.Grid, record.Block = trace.Location(q.Location), q.launch.Grid, q.launch.Block
	start := q.recorder.Launch(&record)
	err := q.launchAndWait(r)
	record.Kind, record.Duration = KernelDone, trace.Since(start)
	if timer, ok := q.stream.(backend.KernelTimer); ok && err == nil {
		// A clock that fails must not fail the program: the host's time stands in.
		if ran, err := timer.KernelTime(); err == nil {
			record.DeviceTime = max(ran, 1)
		}
	}
	q.recorder.Report(&record)
	return err
}

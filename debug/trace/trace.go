// Package trace is offcc trace: it records the regions, copies and kernels of a
// tree of processes, and reports on them. A Trace is for one goroutine.
package trace

import (
	"io"

	"github.com/offcc/offcc/debug/trace/internal/tracing"
)

// A Tracer records what a tree of processes does with its devices.
type Tracer struct {
	// InProcess has each process's runtime record its own events, even where eBPF is allowed.
	InProcess bool
	// Timeline keeps each event in a temporary file, which WriteJSON and WriteHTML need.
	Timeline bool
	// BufferBytes is the size of eBPF's ring, a power of two. Zero means the default.
	BufferBytes uint32
}

// A Trace is a recording. Its reports can be written between Stop and Close.
type Trace struct{ session *tracing.Session }

func (t Tracer) options() tracing.Options {
	return tracing.Options{InProcess: t.InProcess, Timeline: t.Timeline, BufferBytes: t.BufferBytes}
}

// Prepare traces the children that this process starts from now on. The caller
// then runs the command, with the further environment variables.
func (t Tracer) Prepare(command []string) (trace *Trace, environment []string, err error) {
	session, err := tracing.Prepare(command, t.options())
	if err != nil {
		return nil, nil, err
	}
	return &Trace{session}, session.Environment(), nil
}

// Attach traces a running process and its descendants, which needs eBPF.
func (t Tracer) Attach(process int) (*Trace, error) {
	session, err := tracing.Attach(process, t.options())
	if err != nil {
		return nil, err
	}
	return &Trace{session}, nil
}

// CheckEBPF says why this process can't trace with eBPF, if it can't.
func CheckEBPF() error { return tracing.Available() }

// Stop ends the recording, and leaves the processes running.
func (t *Trace) Stop() { t.session.Stop() }

// WriteText writes the tables and the advice, with at most so many rows each if that is positive.
func (t *Trace) WriteText(w io.Writer, rows int) error { return t.session.Report.WriteText(w, rows) }

// WriteJSON writes a Chrome trace, for Perfetto.
func (t *Trace) WriteJSON(w io.Writer) error { return t.session.Report.WriteJSON(w) }

// WriteHTML writes a timeline that needs no other file.
func (t *Trace) WriteHTML(w io.Writer) error { return t.session.Report.WriteHTML(w) }

// Close releases the temporary file.
func (t *Trace) Close() { t.session.Report.Close() }

// Package tracereport turns a trace's events into tables, advice and timelines.
//
// Its memory does not grow with the number of events: tables and advice are
// summed as events arrive, within the limits below, and a timeline's events wait
// in a temporary file. A Report is safe for concurrent use until Finish, and is
// only read after it. The events of one thread must be added in order.
package tracereport

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/offcc/offcc/internal/wire/tracewire"
)

// What is past one of these limits is still counted, but has no row of its own.
const (
	maxSites     = 50_000
	maxTextBytes = 8 << 20
	// maxAddresses bounds the variables without a name that one line tells apart.
	maxAddresses = 32
	maxProcesses = 1 << 16
	maxRunning   = 4096
	maxNotes     = 20
)

// Traffic counts copies.
type Traffic struct {
	Copies uint64 `json:"copies"`
	Bytes  uint64 `json:"bytes"`
}

func (t *Traffic) add(other Traffic) {
	t.Copies, t.Bytes = t.Copies+other.Copies, t.Bytes+other.Bytes
}

// A Kernel sums the launches of one kernel from one line.
type Kernel struct {
	Name     string `json:"name"`
	Symbol   string `json:"symbol"`
	Location string `json:"location"`
	Calls    uint64 `json:"calls"`
	// Time is by the device's clock for DeviceTimed of the calls, and else by the host's.
	Time        time.Duration `json:"nanoseconds"`
	DeviceTimed uint64        `json:"deviceTimed"`
	// The traffic is that of the construct's own map clauses.
	ToDevice   Traffic `json:"toDevice"`
	FromDevice Traffic `json:"fromDevice"`
}

// A Variable sums what one line does with one variable.
type Variable struct {
	Name       string        `json:"name"`
	Location   string        `json:"location"`
	Allocs     uint64        `json:"allocations"`
	Frees      uint64        `json:"frees"`
	Time       time.Duration `json:"nanoseconds"`
	ToDevice   Traffic       `json:"toDevice"`
	FromDevice Traffic       `json:"fromDevice"`
	OnDevice   Traffic       `json:"onDevice"`
}

// A Summary is all of a report but its timeline. Rows are sorted by time, the greatest first.
type Summary struct {
	// Method says how the events were recorded.
	Method    string        `json:"method"`
	Events    uint64        `json:"events"`
	Lost      uint64        `json:"lost"`
	Processes int           `json:"processes"`
	Images    uint64        `json:"images"`
	Span      time.Duration `json:"nanoseconds"`
	Kernels   []*Kernel     `json:"kernels"`
	Variables []*Variable   `json:"variables"`
	Advice    []Advice      `json:"advice"`
	Notes     []string      `json:"notes"`
}

// A Report collects events.
type Report struct {
	Summary
	// Resolve turns a record's location into the one to show.
	Resolve func(location string) string

	mu          sync.Mutex
	first, last tracewire.Time
	sites       map[siteKey]*site
	textBytes   int
	addresses   map[string]int
	kernels     map[rowKey]*Kernel
	variables   map[rowKey]*Variable
	// processes holds those that have had an event, and programs the names of any.
	processes map[uint32]bool
	programs  map[uint32]string
	running   map[launchKey]launch
	advisor   advisor
	timeline  *timeline
}

type rowKey struct{ name, location string }

type launchKey struct {
	process, thread uint32
	start           tracewire.Time
}

type launch struct {
	tracewire.Header
	site *site
}

// New makes an empty report.
func New() *Report {
	return &Report{Resolve: func(location string) string { return location },
		Summary: Summary{Kernels: []*Kernel{}, Variables: []*Variable{}, Notes: []string{}},
		sites:   map[siteKey]*site{}, addresses: map[string]int{}, kernels: map[rowKey]*Kernel{}, variables: map[rowKey]*Variable{},
		processes: map[uint32]bool{}, programs: map[uint32]string{}, running: map[launchKey]launch{}}
}

// Note adds a remark on how far the report can be trusted, unless it has been made.
func (r *Report) Note(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.note(fmt.Sprintf(format, args...))
}

func (r *Report) note(text string) {
	switch {
	case slices.Contains(r.Notes, text) || len(r.Notes) > maxNotes:
	case len(r.Notes) == maxNotes:
		r.Notes = append(r.Notes, "further notes are left out")
	default:
		r.Notes = append(r.Notes, text)
	}
}

// Lose counts events that did not arrive.
func (r *Report) Lose(events uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Lost += events
}

// NameProcess gives a process a name for timelines.
func (r *Report) NameProcess(process uint32, program string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.programs) < maxProcesses {
		r.programs[process] = program
	}
}

// Add counts an event. It keeps none of the record.
func (r *Report) Add(e *tracewire.Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Events++; r.Events == 1 || e.Start < r.first {
		r.first = e.Start
	}
	r.last = max(r.last, e.Start+tracewire.Time(e.Duration))
	if !r.processes[e.Process] && len(r.processes) < maxProcesses {
		r.processes[e.Process] = true
	}
	s := r.siteOf(e)
	switch e.Kind {
	case tracewire.ImageLoad:
		r.Images++
	case tracewire.KernelLaunch:
		s.kernel.Calls++
		if len(r.running) < maxRunning {
			r.running[launchKey{e.Process, e.Thread, e.Start}] = launch{e.Header, s}
		}
	case tracewire.KernelDone:
		delete(r.running, launchKey{e.Process, e.Thread, e.Start})
		if s.kernel.Time += cmp.Or(e.DeviceTime, e.Duration); e.DeviceTime != 0 {
			s.kernel.DeviceTimed++
		}
	default:
		s.addMemory(&e.Header)
	}
	r.advisor.add(e, s.variable)
	if r.timeline != nil && e.Kind != tracewire.KernelLaunch {
		r.timeline.add(&e.Header, s)
	}
}

func (s *site) addMemory(e *tracewire.Header) {
	v, one := s.variable, Traffic{1, e.Bytes}
	v.Time += e.Duration
	switch e.Kind {
	case tracewire.Alloc:
		v.Allocs++
	case tracewire.Free:
		v.Frees++
	case tracewire.CopyOnDevice:
		v.OnDevice.add(one)
	case tracewire.CopyToDevice:
		if v.ToDevice.add(one); s.kernel != nil {
			s.kernel.ToDevice.add(one)
		}
	case tracewire.CopyFromDevice:
		if v.FromDevice.add(one); s.kernel != nil {
			s.kernel.FromDevice.add(one)
		}
	}
}

// Finish ends the collection at a time, and completes the summary.
func (r *Report) Finish(end tracewire.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	// After a loss, a kernel with no end may well have had one.
	if r.Lost == 0 {
		r.addUnfinished(end)
	}
	r.Span, r.Processes = time.Duration(r.last-r.first), len(r.processes)
	r.Kernels = slices.AppendSeq(r.Kernels, maps.Values(r.kernels))
	slices.SortFunc(r.Kernels, func(a, b *Kernel) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), strings.Compare(a.Location, b.Location), strings.Compare(a.Symbol, b.Symbol))
	})
	r.Variables = slices.AppendSeq(r.Variables, maps.Values(r.variables))
	slices.SortFunc(r.Variables, func(a, b *Variable) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), strings.Compare(a.Location, b.Location), strings.Compare(a.Name, b.Name))
	})
	r.Advice = r.advisor.advise(r.Lost == 0)
}

func (r *Report) addUnfinished(end tracewire.Time) {
	for _, l := range slices.SortedFunc(maps.Values(r.running), func(a, b launch) int { return cmp.Compare(a.Start, b.Start) }) {
		r.note(fmt.Sprintf("kernel %s had not ended when the trace did, so the table leaves out that call's time", l.site.kernel.Name))
		if r.last = max(r.last, end); r.timeline != nil {
			l.Duration = time.Duration(r.last - l.Start)
			r.timeline.add(&l.Header, l.site)
		}
	}
}

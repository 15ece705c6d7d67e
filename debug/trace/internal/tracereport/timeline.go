package tracereport

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/offcc/offcc/internal/system/files"
	"github.com/offcc/offcc/internal/wire/tracewire"
)

const (
	maxLanes = 1 << 14
	// maxPageEvents is about what a browser can hold and still redraw as the mouse moves.
	maxPageEvents = 4_000_000
)

// A lane is one thread's work on one device.
type lane struct {
	memory
	thread uint32
}

// A span is an event of a timeline. A KernelLaunch stands for a kernel that never ended.
type span struct {
	kind       tracewire.Kind
	site, lane int
	start      tracewire.Time
	duration   time.Duration
	// size is in bytes, or for a kernel in blocks.
	size uint64
	// Only a kernel has these. hostTime is zero unless duration is by the device's clock.
	threads  uint64
	hostTime time.Duration
}

func (s *span) isKernel() bool { return s.kind >= tracewire.KernelLaunch }

// A timeline keeps spans in a file with no name. Each is a list of varints, which
// timeline.js reads too: site*8+kind, lane, the signed step from the last start,
// duration, size, and for a kernel threads and hostTime.
type timeline struct {
	file   *os.File
	writer *bufio.Writer
	lanes  map[lane]int
	// origin is the start of the first span, and last that of the latest.
	origin, last tracewire.Time
	spans, bytes int64
	// pageBytes is the length of the spans that a page shows.
	pageBytes int64
}

// KeepTimeline must come before any event, if WriteJSON or WriteHTML is to be called. Close undoes it.
func (r *Report) KeepTimeline() error {
	file, err := os.CreateTemp("", "offcc-trace-")
	if err != nil {
		return fmt.Errorf("can't make a file for the timeline's events in %s: %w\nnote: set TMPDIR", os.TempDir(), files.Cause(err))
	}
	r.timeline = &timeline{file: file, writer: bufio.NewWriterSize(file, 256<<10), lanes: map[lane]int{}}
	return os.Remove(file.Name())
}

// Close releases the timeline.
func (r *Report) Close() {
	if r.timeline != nil {
		files.Close(r.timeline.file)
	}
}

func volume(d [3]uint32) uint64 { return uint64(d[0]) * uint64(d[1]) * uint64(d[2]) }

func (t *timeline) add(e *tracewire.Header, at *site) {
	s := span{kind: e.Kind, site: at.number, start: e.Start, duration: e.Duration, size: e.Bytes}
	if s.isKernel() {
		s.size, s.threads = volume(e.Grid), volume(e.Block)
	}
	if s.isKernel() && e.DeviceTime != 0 {
		// The device gives only a length. The host sees the end at once, and the start not at all.
		s.duration, s.hostTime = e.DeviceTime, max(e.Duration, 1)
		s.start += tracewire.Time(max(e.Duration-e.DeviceTime, 0))
	}
	key := lane{memory{e.Process, e.Device}, e.Thread}
	number, known := t.lanes[key]
	if !known && len(t.lanes) >= maxLanes {
		key = lane{}
		number, known = t.lanes[key]
	}
	if !known {
		number = len(t.lanes)
		t.lanes[key] = number
	}
	if t.spans == 0 {
		t.origin, t.last = s.start, s.start
	}
	b := binary.AppendUvarint(t.writer.AvailableBuffer(), uint64(s.site)*uint64(tracewire.Kinds)+uint64(s.kind))
	b = binary.AppendVarint(binary.AppendUvarint(b, uint64(number)), int64(s.start-t.last))
	b = binary.AppendUvarint(binary.AppendUvarint(b, uint64(s.duration)), s.size)
	if s.isKernel() {
		b = binary.AppendUvarint(binary.AppendUvarint(b, s.threads), uint64(s.hostTime))
	}
	// The writer keeps its first error, for open.
	_, _ = t.writer.Write(b)
	if t.last, t.spans, t.bytes = s.start, t.spans+1, t.bytes+int64(len(b)); t.spans <= maxPageEvents {
		t.pageBytes = t.bytes
	}
}

func (t *timeline) open(bytes int64) (io.Reader, error) {
	if err := t.writer.Flush(); err != nil {
		return nil, fmt.Errorf("the timeline's events did not fit in %s (%v): set TMPDIR", os.TempDir(), files.Cause(err))
	}
	return io.NewSectionReader(t.file, 0, bytes), nil
}

// each reads the spans back.
func (t *timeline) each(take func(*span)) error {
	stored, err := t.open(t.bytes)
	if err != nil {
		return err
	}
	reader := bufio.NewReaderSize(stored, 256<<10)
	next := func() uint64 {
		value, failure := binary.ReadUvarint(reader)
		err = cmp.Or(err, failure)
		return value
	}
	s := span{start: t.origin}
	for range t.spans {
		label := next()
		s.site, s.kind, s.lane = int(label/uint64(tracewire.Kinds)), tracewire.Kind(label%uint64(tracewire.Kinds)), int(next())
		step := next()
		s.start += tracewire.Time(int64(step>>1) ^ -int64(step&1))
		if s.duration, s.size = time.Duration(next()), next(); s.isKernel() {
			s.threads, s.hostTime = next(), time.Duration(next())
		}
		if err != nil {
			return errors.New("can't read the timeline's events back: " + err.Error())
		}
		take(&s)
	}
	return nil
}

func (t *timeline) laneList() []lane {
	list := make([]lane, len(t.lanes))
	for key, number := range t.lanes {
		list[number] = key
	}
	return list
}

func (r *Report) siteList() []*site {
	list := make([]*site, len(r.sites))
	for _, s := range r.sites {
		list[s.number] = s
	}
	return list
}

func (r *Report) processName(process uint32) string {
	if process == 0 {
		return "other processes"
	}
	return cmp.Or(r.programs[process], "process")
}

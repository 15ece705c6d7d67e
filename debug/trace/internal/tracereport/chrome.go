package tracereport

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/offcc/offcc/internal/wire/tracewire"
)

// FormatVersion is that of the JSON and HTML files. It changes when a field goes or changes its meaning.
const FormatVersion = 1

// categories name the kinds in timelines.
var categories = [tracewire.Kinds]string{"load", "alloc", "free", "to-device", "from-device", "on-device", "unfinished kernel", "kernel"}

// quote escapes <, > and &, so its result is safe in a script element too.
func quote[T any](value T) []byte {
	// Only texts, numbers and structs of them come here.
	text, _ := json.Marshal(value)
	return text
}

// WriteJSON writes the Trace Event Format of Chrome, which Perfetto reads, with the summary as its otherData.
func (r *Report) WriteJSON(w io.Writer) error {
	out := bufio.NewWriterSize(w, 256<<10)
	// The writer keeps its first error, for Flush.
	printf := func(format string, args ...any) { _, _ = fmt.Fprintf(out, format, args...) }
	printf(`{"traceEvents":[`)
	separator, lanes, named := "\n", r.timeline.laneList(), map[uint32]bool{}
	for _, l := range lanes {
		if !named[l.process] {
			named[l.process] = true
			printf(`%s{"ph":"M","name":"process_name","pid":%d,"args":{"name":%s}}`, separator, l.process, quote(r.processName(l.process)))
			separator = ",\n"
		}
	}
	type texts struct{ name, location []byte }
	var sites []texts
	for _, s := range r.siteList() {
		sites = append(sites, texts{quote(s.name), quote(s.location)})
	}
	err := r.timeline.each(func(s *span) {
		l, b := lanes[s.lane], out.AvailableBuffer()
		b = append(append(b, ",\n"+`{"ph":"X","cat":"`...), categories[s.kind]...)
		if b = append(b, `","name":"`...); !s.isKernel() {
			b = append(append(b, categories[s.kind]...), ' ')
		}
		b = append(b, sites[s.site].name[len(`"`):]...)
		b = appendNumber(appendNumber(b, `,"pid":`, uint64(l.process)), `,"tid":`, uint64(l.thread))
		b = appendMicroseconds(appendMicroseconds(b, `,"ts":`, uint64(s.start)), `,"dur":`, uint64(s.duration))
		b = strconv.AppendInt(append(b, `,"args":{"device":`...), int64(l.device), 10)
		b = append(append(b, `,"at":`...), sites[s.site].location...)
		_, _ = out.Write(append(s.appendSizes(b), "}}"...))
	})
	if err != nil {
		return err
	}
	printf("\n],\n"+`"displayTimeUnit":"ns",`+"\n"+`"otherData":%s}`+"\n", quote(struct {
		Format  string `json:"format"`
		Version int    `json:"version"`
		*Summary
	}{"offcc-trace", FormatVersion, &r.Summary}))
	return out.Flush()
}

func (s *span) appendSizes(b []byte) []byte {
	if !s.isKernel() {
		return appendNumber(b, `,"bytes":`, s.size)
	}
	if s.size != 0 {
		b = appendNumber(appendNumber(b, `,"blocks":`, s.size), `,"threads":`, s.threads)
	}
	if s.hostTime == 0 {
		return append(b, `,"clock":"host"`...)
	}
	return appendMicroseconds(b, `,"clock":"device","hostDur":`, uint64(s.hostTime))
}

func appendNumber(b []byte, key string, n uint64) []byte {
	return strconv.AppendUint(append(b, key...), n, 10)
}

func appendMicroseconds(b []byte, key string, nanoseconds uint64) []byte {
	digit := func(unit uint64) byte { return '0' + byte(nanoseconds/unit%10) }
	return append(appendNumber(b, key, nanoseconds/1000), '.', digit(100), digit(10), digit(1))
}

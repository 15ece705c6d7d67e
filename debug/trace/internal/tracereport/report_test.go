package tracereport

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/offcc/offcc/internal/testing/testtool"
	"github.com/offcc/offcc/internal/wire/tracewire"
)

func newTimelineReport(t testing.TB) *Report {
	r := New()
	if err := r.KeepTimeline(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var b strings.Builder
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func (r *Report) text(w io.Writer) error { return r.WriteText(w, 0) }

type chromeEvent struct {
	Ph, Cat, Name string
	Ts, Dur       float64
	Args          struct {
		At, Clock, Name string
		HostDur         float64
	}
}

func chromeEvents(t *testing.T, r *Report) []chromeEvent {
	t.Helper()
	var file struct{ TraceEvents []chromeEvent }
	if err := json.Unmarshal([]byte(written(t, r.WriteJSON)), &file); err != nil {
		t.Fatal(err)
	}
	return file.TraceEvents
}

func addKernel(r *Report, name string, header tracewire.Header) {
	for _, header.Kind = range []tracewire.Kind{tracewire.KernelLaunch, tracewire.KernelDone} {
		r.Add(&tracewire.Record{Header: header, Name: name, Location: name})
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `k<a&b>"q"'x'</script><!--\` + "\x1b[2J\n"
	r := newTimelineReport(t)
	r.NameProcess(1, name)
	r.Note("%s", name)
	addKernel(r, name, tracewire.Header{Process: 1, Duration: 5})
	for range often {
		r.Add(&tracewire.Record{Header: tracewire.Header{Kind: tracewire.Alloc, Process: 1, Host: 8, Bytes: 1000}, Name: name, Location: name})
	}
	r.Finish(0)
	if events := chromeEvents(t, r); events[0].Args.Name != name || events[1].Name != name || events[1].Args.At != name || events[2].Name != "alloc "+name {
		t.Errorf("the events are %+v", events)
	}
	page := written(t, r.WriteHTML)
	if strings.Count(page, "</script>") != 3 || strings.Contains(page, "<a&") || strings.Contains(page, "<!--") ||
		strings.Count(page, "k&lt;a&amp;b&gt;&#34;q&#34;&#39;x&#39;") != 7 {
		t.Errorf("the page is\n%s", page)
	}
	if text := written(t, r.text); strings.Contains(text, "\x1b") || strings.Count(text, `k<a&b>"q"'x'</script>`) != 7 {
		t.Errorf("the text is\n%s", text)
	}
}

func TestKernelTimes(t *testing.T) {
	r := newTimelineReport(t)
	addKernel(r, "timed", tracewire.Header{Start: 10_000, Duration: 9000, DeviceTime: 2500})
	r.Add(&tracewire.Record{Header: tracewire.Header{Kind: tracewire.KernelLaunch, Start: 5000, Thread: 2}, Name: "hung"})
	r.Finish(30_000)
	events := chromeEvents(t, r)[1:]
	if e := events[0]; e.Ts != 16.5 || e.Dur != 2.5 || e.Args.Clock != "device" || e.Args.HostDur != 9 {
		t.Errorf("the timed kernel is %+v", e)
	}
	if e := events[1]; e.Cat != "unfinished kernel" || e.Ts != 5 || e.Dur != 25 {
		t.Errorf("the hung kernel is %+v", e)
	}
	text := written(t, r.text)
	for _, want := range []string{"1 of the 2 kernel calls are from the device's clock", "kernel hung had not ended", "1  2.50 us  2.50 us"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in\n%s", want, text)
		}
	}
}

func TestRowsAreBoundedAndNothingIsDropped(t *testing.T) {
	const events = maxSites + 1000
	r := New()
	for i := range uint64(events) {
		r.Add(&tracewire.Record{Header: tracewire.Header{Kind: tracewire.CopyToDevice, Host: 4096 * (i + 1), Bytes: 1}, Location: "loop.c:1"})
		r.Add(&tracewire.Record{Header: tracewire.Header{Kind: tracewire.CopyToDevice, Bytes: 1}, Name: fmt.Sprint(i)})
	}
	r.Finish(0)
	var bytes, addresses uint64
	for _, v := range r.Variables {
		if bytes += v.ToDevice.Bytes; v.Location == "loop.c:1" {
			addresses++
		}
	}
	if len(r.Variables) != maxSites+1 || addresses != maxAddresses+1 || bytes != 2*events {
		t.Errorf("%d rows, %d of them addresses, count %d bytes", len(r.Variables), addresses, bytes)
	}
}

func TestRoundTripsNeedAllEventsOfOneProcess(t *testing.T) {
	for name, c := range map[string]struct {
		process uint32
		lost    uint64
		want    int
	}{"complete": {want: 1}, "after a loss": {lost: 1}, "in another process": {process: 1}} {
		r := New()
		e := tracewire.Record{Header: tracewire.Header{Kind: tracewire.CopyToDevice, Host: 8, Bytes: 1000, Digest: 5}}
		r.Add(&e)
		e.Kind, e.Process = tracewire.CopyFromDevice, c.process
		r.Add(&e)
		r.Lose(c.lost)
		if r.Finish(0); len(r.Advice) != c.want {
			t.Errorf("%s: the advice is %+v", name, r.Advice)
		}
	}
}

func TestFormats(t *testing.T) {
	name := func(symbol string) string { name, _ := kernelName(symbol); return name }
	for got, want := range map[string]string{
		formatBytes(99_999): "99999 B", formatBytes(100_000): "100 kB", formatBytes(999_600): "1.00 MB", formatBytes(1 << 60): "1152922 TB",
		formatTime(999): "999 ns", formatTime(9996): "10.0 us", formatTime(time.Hour): "3600 s",
		name("__omp_offloading_1_2f_do_loop_l12"): "do_loop:12", name("__omp_offloading_1_2__Z4fillIRiEvT__l6_1"): "fill<int&>:6",
		name("__omp_offloading_odd"): "__omp_offloading_odd",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// FuzzReport takes whatever records the decoder accepts through to every report.
func FuzzReport(f *testing.F) {
	var seed []byte
	for kind := range tracewire.Kinds {
		record := tracewire.Record{Header: tracewire.Header{Kind: kind, Start: 9, Duration: 3, Bytes: 1 << 20, Host: 8, Digest: 1},
			Name: "a", Location: "a.c:1", Region: "__omp_offloading_1_2__Z1fv_l3"}
		seed = record.Append(seed)
	}
	f.Add(seed)
	f.Add(slices.Repeat(seed, 3))
	testtool.FuzzParser(f, func(t *testing.T, input []byte) {
		r := newTimelineReport(t)
		for record := new(tracewire.Record); record.Decode(input) == nil; input = input[record.Size:] {
			r.Add(record)
		}
		r.Finish(0)
		if text := written(t, r.text); bytes.ContainsFunc([]byte(text), func(c rune) bool { return c < ' ' && c != '\n' }) {
			t.Errorf("the text is %q", text)
		}
		if !json.Valid([]byte(written(t, r.WriteJSON))) || strings.Count(written(t, r.WriteHTML), "<script") != 3 {
			t.Error("a file is malformed")
		}
	})
}

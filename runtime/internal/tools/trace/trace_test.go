package trace

import (
	"hash/crc32"
	"testing"
	"time"

	"github.com/offcc/offcc/internal/wire/tracewire"
	"github.com/offcc/offcc/runtime/internal/tools/connection"
)

func listen(t *testing.T) *tracewire.Ring {
	ring := tracewire.RingAt(make([]byte, tracewire.RingBytes))
	recording.Store(&link{ring: ring, tracer: new(connection.Connection)})
	t.Cleanup(func() { recording.Store(nil) })
	return ring
}

func drain(t *testing.T, ring *tracewire.Ring) (headers []tracewire.Header) {
	t.Helper()
	if err := ring.Drain(func(r *tracewire.Record) { headers = append(headers, r.Header) }); err != nil {
		t.Fatal(err)
	}
	return headers
}

func TestHookSeesEachListener(t *testing.T) {
	if listening() {
		t.Error("nobody listens, yet constructs are recorded")
	}
	for probe := range batchProbe + 1 {
		// The kernel does this as a tracer attaches.
		semaphores[probe/4].Store(1 << (probe % 4 * 16))
		if !listening() || !probed(probe) || probed(probe^1) {
			t.Errorf("the semaphore of probe %d is misread", uint8(probe))
		}
		semaphores[probe/4].Store(0)
	}
}

func TestCopiesShareTheirWait(t *testing.T) {
	ring, r := listen(t), newRecorder()
	data := make([]byte, 2999)
	r.noteCopy(&tracewire.Record{Header: tracewire.Header{Kind: tracewire.CopyToDevice, Start: 100, Duration: 10, Bytes: 999}}, data[:999])
	r.noteCopy(&tracewire.Record{Header: tracewire.Header{Kind: tracewire.CopyFromDevice, Start: 110, Duration: 20, Bytes: 2999}}, data)
	// What comes from the device arrives only during the wait.
	data[2000] = 1
	r.reportCopies(400, true)
	r.Finish()
	got := drain(t, ring)
	if len(got) != 2 || got[0].Start != 100 || got[0].Duration != 110 || got[1].Start != 210 || got[1].Duration != 320 {
		t.Fatalf("the copies are %+v", got)
	}
	if uint32(got[1].Digest) != crc32.ChecksumIEEE(data) || got[1].Thread == 0 {
		t.Errorf("the second copy is %+v", got[1])
	}
}

func TestLaunchIsSentAtOnce(t *testing.T) {
	ring, r := listen(t), newRecorder()
	defer r.Finish()
	for range maxPending + 5 {
		r.noteCopy(&tracewire.Record{Header: tracewire.Header{Kind: tracewire.CopyToDevice}}, nil)
	}
	r.launch(&tracewire.Record{Header: tracewire.Header{Kind: tracewire.KernelLaunch}})
	if got := drain(t, ring); len(got) != maxPending+6 || got[maxPending+5].Kind != tracewire.KernelLaunch {
		t.Errorf("%d events were sent before the kernel", len(got))
	}
}

func TestFullRingWithNoTracerCountsItsLosses(t *testing.T) {
	const events = 20_000
	ring, r := listen(t), newRecorder()
	for range events {
		r.report(new(tracewire.Record))
	}
	r.Finish()
	if kept, lost := len(drain(t, ring)), int(ring.Lost.Load()); lost == 0 || kept+lost != events {
		t.Errorf("%d events were kept and %d lost", kept, lost)
	}
}

func TestDigestsAreRationed(t *testing.T) {
	var budget digestBudget
	big, other := extent{0x1000, 2 * digestAllowance}, extent{0x2000, 1 << 20}
	for i, step := range []struct {
		extent
		at   time.Duration
		want bool
	}{
		{extent{0, maxDigestBytes + 1}, 0, false}, {big, 0, true}, {other, 0, false}, {extent{0, freeDigestBytes}, 0, true},
		// A digest is followed by the one to compare it with, and then by no more until the debt is paid.
		{big, 0, true}, {big, 0, false}, {other, 5 * time.Second, false}, {other, 7 * time.Second, true},
	} {
		if got := budget.allow(step.extent, tracewire.Time(step.at)); got != step.want {
			t.Errorf("step %d: allowed is %v", i, got)
		}
	}
}

// BenchmarkListen is what each construct pays while nobody listens.
func BenchmarkListen(b *testing.B) {
	for b.Loop() {
		Subscriber{}.Listen(false)
	}
}

package trace

import (
	"hash/crc32"
	"slices"
	"sync"
	"time"

	"github.com/offcc/offcc/internal/wire/tracewire"
)

// maxPending bounds the copies that wait to be reported, as the rows of a strided update may.
const maxPending = 1024

type pendingCopy struct {
	tracewire.Record
	// data is the host's side of the copy.
	data []byte
}

// noteCopy notes a copy that the device has just been given. A GPU may do it later,
// so it is reported after the wait, and its texts and data must last until then.
func (r *recorder) noteCopy(record *tracewire.Record, data []byte) {
	if len(r.copies) == maxPending {
		r.reportCopies(0, false)
	}
	r.copies = append(r.copies, pendingCopy{*record, data})
}

// reportCopies shares the wait among the copies by their sizes, and lays them end
// to end. Waiting for each in turn would be exact, but would slow the program.
func (r *recorder) reportCopies(wait time.Duration, arrived bool) {
	if len(r.copies) == 0 {
		return
	}
	var total float64
	for i := range r.copies {
		total += float64(r.copies[i].Bytes + 1)
	}
	var delay time.Duration
	for i := range r.copies {
		c := &r.copies[i]
		share := time.Duration(float64(wait) * float64(c.Bytes+1) / total)
		c.Start, c.Duration = c.Start+tracewire.Time(delay), c.Duration+share
		delay += share
		if arrived && len(c.data) >= tracewire.MinDigestBytes && digests.allow(extent{c.Host, c.Bytes}, c.Start) {
			c.Digest = 1<<32 | tracewire.Digest(crc32.ChecksumIEEE(c.data))
		}
		r.report(&c.Record)
	}
	clear(r.copies)
	r.copies = r.copies[:0]
}

// A digest lets the tracer prove that data came back unchanged, but reading all
// data again would double the time of large copies. These ration it.
const (
	// freeDigestBytes cost about as much as the rest of an event.
	freeDigestBytes = 4 << 10
	maxDigestBytes  = 256 << 20
	// The allowance starts full, and grows back in about a thousandth of the time.
	digestAllowance      = 32 << 20
	digestBytesPerSecond = 16 << 20
	maxAwaited           = 32
)

type extent struct{ host, bytes uint64 }

// A digestBudget chooses the copies that get a digest.
type digestBudget struct {
	mu sync.Mutex
	// spent falls with time, since the time last.
	spent float64
	last  tracewire.Time
	// awaited have had a digest, which is of no use unless their next copy gets one.
	awaited []extent
}

var digests digestBudget

func (b *digestBudget) allow(e extent, at tracewire.Time) bool {
	if e.bytes <= freeDigestBytes || e.bytes > maxDigestBytes {
		return e.bytes <= freeDigestBytes
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if at > b.last {
		b.spent, b.last = max(0, b.spent-time.Duration(at-b.last).Seconds()*digestBytesPerSecond), at
	}
	i, affordable := slices.Index(b.awaited, e), b.spent < digestAllowance
	switch {
	case i < 0 && !affordable:
		return false
	case !affordable:
		b.awaited = slices.Delete(b.awaited, i, i+1)
	case i < 0:
		b.awaited = append(slices.Delete(b.awaited, 0, len(b.awaited)/maxAwaited), e)
	}
	b.spent += float64(e.bytes)
	return true
}

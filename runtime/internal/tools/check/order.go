package check

import (
	"errors"
	"sort"

	"github.com/offcc/offcc/runtime/internal/emu"
)

// A tick is a time on the device's logical clock, which steps at each launch,
// block, barrier and release. Blocks run in turn, so a tick tells its block.
type tick uint32

// A stamp records an access. From the top it has the tick, the thread in the
// block, the site, two flags and the bytes of the word, so stamps sort by time.
type stamp uint64

const (
	// agreed marks a write whose value another thread has also stored.
	agreed stamp = 1 << (wordBytes + iota)
	atomically

	siteShift, siteBits     = wordBytes + 2, 18
	threadShift, threadBits = siteShift + siteBits, 10
	tickShift               = threadShift + threadBits
	maxTick                 = 1<<(64-tickShift) - 1

	// split stands for a word whose bytes have stamps of their own.
	split = ^stamp(0)
)

func (t tick) stamp() stamp  { return stamp(t) << tickShift }
func (s stamp) tick() tick   { return tick(s >> tickShift) }
func (s stamp) thread() int  { return int(s >> threadShift & (1<<threadBits - 1)) }
func (s stamp) site() uint32 { return uint32(s >> siteShift & (1<<siteBits - 1)) }

// A cell has a word's last write, and two of its reads. If those are by different
// threads, no writer can have made both.
type cell struct {
	write stamp
	reads [2]stamp
}

// A clock stands in for a vector clock, which millions of threads rule out. It
// has the time of the latest of some releases, and a bit for the hash of each
// address that they went through. Merging clocks can add order but never lose
// any, so the approximation hides some races, and invents none.
type clock struct {
	latest  tick
	through uint64
}

func (k *clock) merge(other clock) {
	k.latest, k.through = max(k.latest, other.latest), k.through|other.through
}

// follows says whether a thread that knows k comes after an access at time t, given its thread's releases.
func (k clock) follows(t tick, released clock) bool {
	return released.latest > t && k.latest > t && k.through&released.through != 0
}

// A history is what a block has released.
type history struct {
	start tick
	// threads is nil until one releases.
	threads []clock
	// all covers every thread, up to the last barrier before a release.
	all clock
}

// A view is what a thread has acquired, and what it will have after a fence.
type view struct{ known, pending clock }

// locationCount is the size of the table of atomic variables. Those that collide share a clock.
const locationCount = 1 << 14

// order tracks what happens before what, within a launch.
type order struct {
	now, launchStart, blockStart, lastBarrier tick
	// blocks has the launch's blocks so far, the current one last.
	blocks []history
	views  []view
	// synchronised says that some view is not empty.
	synchronised bool
	locations    *[locationCount]clock
	gathering
}

var errTooLong = errors.New("the launch has more barriers and atomic updates than offcc check can follow")

func (c *Checker) step() tick {
	if c.now == maxTick-1 {
		c.failure = errTooLong
	} else {
		c.now++
	}
	return c.now
}

func (c *Checker) beginLaunch() {
	c.launchStart, c.blocks, c.locations = c.step(), c.blocks[:0], nil
}

func (c *Checker) beginBlock(threads int) {
	c.blockStart = c.step()
	c.lastBarrier, c.blocks = c.blockStart, append(c.blocks, history{start: c.blockStart})
	if len(c.views) != threads || c.synchronised {
		c.views, c.synchronised = append(c.views[:0], make([]view, threads)...), false
	}
	c.startGathering(len(c.waves))
}

func (c *Checker) blockAt(t tick) int {
	return sort.Search(len(c.blocks), func(i int) bool { return c.blocks[i].start > t }) - 1
}

// ordered says whether an access of this launch happens before a thread's next.
func (c *Checker) ordered(earlier stamp, thread int) bool {
	t := earlier.tick()
	if t >= c.blockStart && (t < c.lastBarrier || earlier.thread() == thread) {
		return true
	}
	known := c.views[thread].known
	if known.latest <= t {
		return false
	}
	h := &c.blocks[c.blockAt(t)]
	return h.threads != nil && (known.follows(t, h.threads[earlier.thread()]) || known.follows(t, h.all))
}

func (c *Checker) location(space emu.Space, addr uint64) (*clock, uint64) {
	if c.locations == nil {
		c.locations = new([locationCount]clock)
	}
	if space != emu.Global {
		addr += uint64(c.blockStart) << 32
	}
	const golden = 0x9e3779b97f4a7c15
	hash := addr / wordBytes * golden
	return &c.locations[hash>>40%locationCount], 1 << (hash >> 58)
}

// acquire has a thread read an atomic variable.
func (c *Checker) acquire(thread int, from *clock, ordering emu.Ordering) {
	v := &c.views[thread]
	v.pending.merge(*from)
	if ordering == emu.Acquire || ordering == emu.Unfenced && from.latest > c.blockStart {
		v.known.merge(*from)
	}
	c.synchronised = true
}

// release has a thread write one. The caller then steps the clock.
func (c *Checker) release(thread int, to *clock, bit uint64) {
	h := &c.blocks[len(c.blocks)-1]
	if h.threads == nil {
		h.threads = make([]clock, len(c.views))
	}
	h.threads[thread].merge(clock{c.now + 1, bit})
	h.all.merge(clock{c.lastBarrier, bit})
	to.merge(clock{c.now + 1, bit | c.views[thread].known.through})
}

// synchronise gives one lane's atomic access its effect on order.
func (c *Checker) synchronise(space emu.Space, lane int) {
	b := c.batch
	variable, bit := c.location(space, b.Addr[lane])
	for lanes := b.Others | 1<<lane; lanes != 0; lanes &= lanes - 1 {
		thread := c.first + lanes.First()
		if b.Op == emu.Read || b.Op == emu.Atomic && !b.Discards {
			c.acquire(thread, variable, b.Ordering)
		}
		if b.Op != emu.Read {
			c.release(thread, variable, bit)
		}
	}
}

// Signal implements emu.Sanitizer.
func (c *Checker) Signal(wave emu.Inspector, signal emu.Signal, lanes emu.LaneMask) {
	c.enter(wave)
	switch signal {
	case emu.SitOut:
		c.idle[c.first/c.width] |= lanes
	case emu.AcquireFence:
		for ; lanes != 0; lanes &= lanes - 1 {
			v := &c.views[c.first+lanes.First()]
			v.known.merge(v.pending)
		}
	case emu.LanesMeet:
		meeting, bit := c.location(emu.Private, 1<<31+uint64(c.first)*wordBytes)
		for left := lanes; left != 0; left &= left - 1 {
			c.release(c.first+left.First(), meeting, bit)
		}
		for c.step(); lanes != 0; lanes &= lanes - 1 {
			c.acquire(c.first+lanes.First(), meeting, emu.Acquire)
		}
	}
}

// passBarrier orders what all the block's threads have done before what they do next.
func (c *Checker) passBarrier() {
	c.lastBarrier = c.step()
	if !c.synchronised {
		return
	}
	var all clock
	for i := range c.views {
		all.merge(c.views[i].pending)
	}
	for i := range c.views {
		c.views[i] = view{all, all}
	}
}

package nvptx

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/offcc/offcc/internal/format/ptx"
	"github.com/offcc/offcc/runtime/internal/emu"
)

// A barrier is one of a block's named barriers (PTX ISA, "bar, barrier"). It
// counts warps, and a warp arrives once all its live threads have, from
// whatever instructions.
type barrier struct {
	// expected is zero to wait for every warp that has not exited.
	arrived, expected int
	// asleep has a bit for each warp that waits.
	asleep uint32
	// voters counts the threads in a reduction, and ayes those with a true predicate.
	voters, ayes int
}

// A barrierOp is what an instruction does at a barrier.
type barrierOp struct {
	passes bool // bar.arrive
	// reduce is nil unless the instruction has a result, which goes to d.
	reduce func(b *barrier) uint64
	d      slot
}

// A waiter is a strand at a barrier.
type waiter struct {
	strand
	op                     *barrierOp
	barrier, expected, aye int
}

func (c *compiler) barrier() {
	if c.flag("warp") {
		c.require("sync")
		c.operands(1)
		c.meet(zero, c.src(0, ptx.B32), func(w *warp, _ strand, present laneMask) { w.signal(emu.LanesMeet, present) })
		return
	}
	if c.flag("cluster") {
		c.unsupported("the emulator has no clusters")
	}
	c.flag("cta")
	c.flag("aligned")
	o, first, end, predicate := new(barrierOp), 0, len(c.in.Operands), zero
	switch c.require("sync", "arrive", "red") {
	case "arrive":
		o.passes = true
		c.operands(2)
	case "red":
		first, end = 1, max(end-1, 0)
		predicate = c.src(end, ptx.Pred)
		switch c.require("popc", "and", "or") {
		case "popc":
			o.d, o.reduce = c.dst(0, c.takeType(ptx.U32)), func(b *barrier) uint64 { return uint64(b.ayes) }
		case "and":
			o.d, o.reduce = c.dst(0, c.takeType(ptx.Pred)), func(b *barrier) uint64 { return bit(b.ayes == b.voters) }
		case "or":
			o.d, o.reduce = c.dst(0, c.takeType(ptx.Pred)), func(b *barrier) uint64 { return bit(b.ayes > 0) }
		}
	}
	name, count := c.src(first, ptx.U32), zero
	if end-first == 2 {
		count = c.src(first+1, ptx.U32)
	} else if end-first != 1 {
		c.fail("it takes a barrier and, at most, a number of threads")
	}
	c.control(func(w *warp, lanes laneMask) error { return w.wait(o, name, count, predicate, lanes) })
}

func (w *warp) wait(o *barrierOp, name, count, predicate slot, lanes laneMask) error {
	w.block.progressed = true
	for lanes != 0 {
		number, same := w.vector(name).agreeing(lanes, math.MaxUint32)
		threads := uint32(w.vector(count)[same.first()])
		if number >= barrierCount || threads%warpSize != 0 || threads > maxBlockThreads {
			return emu.LaneFault(same.first(), fmt.Errorf("invalid barrier %d for %d threads: there are %d barriers, and they count whole warps of a block", number, threads, barrierCount))
		}
		if sanitizer := w.block.sanitizer; sanitizer != nil {
			sanitizer.Barrier(w, emu.LaneMask(same))
		}
		ayes := bits.OnesCount32(uint32(w.vector(predicate).where(same)))
		w.waiting = append(w.waiting, waiter{w.detach(same), o, int(number), int(threads / warpSize), ayes})
		lanes &^= same
	}
	w.arriveIfGathered()
	return nil
}

func (w *warp) arriveIfGathered() {
	var gathered laneMask
	for i := range w.waiting {
		if w.waiting[i].barrier == w.waiting[0].barrier {
			gathered |= w.waiting[i].lanes
		}
	}
	if gathered != w.live {
		return
	}
	b := &w.block.barriers[w.waiting[0].barrier]
	b.arrived++
	b.expected = w.waiting[0].expected
	passes := true
	for i := range w.waiting {
		b.voters += bits.OnesCount32(uint32(w.waiting[i].lanes))
		b.ayes += w.waiting[i].aye
		passes = passes && w.waiting[i].op.passes
	}
	if passes {
		w.wake(b)
	} else {
		b.asleep |= 1 << w.number
	}
	w.block.releaseIfComplete(b)
	// The checker sees an overrun as addresses in a row, so the last warp to come lets the first go on before it.
	w.yielded = w.yielded || w.block.sanitizer != nil && w.number > 0
}

func (w *warp) wake(b *barrier) {
	for _, s := range w.waiting {
		if s.op.reduce != nil {
			s.frame.registers[s.op.d].fill(s.lanes, s.op.reduce(b))
		}
		w.resume(s.strand)
	}
	w.waiting = w.waiting[:0]
}

func (bl *block) releaseIfComplete(b *barrier) {
	expected := b.expected
	if expected == 0 {
		expected = bl.liveWarps
	}
	if b.arrived < expected {
		return
	}
	if bl.sanitizer != nil {
		bl.sanitizer.BarrierOpens(b.expected == 0)
	}
	for asleep := b.asleep; asleep != 0; asleep &= asleep - 1 {
		bl.warps[bits.TrailingZeros32(asleep)].wake(b)
	}
	*b = barrier{}
}

// retireWarp releases the barriers for all threads that only an exiting warp held up.
func (bl *block) retireWarp() {
	bl.liveWarps--
	for i := range bl.barriers {
		if b := &bl.barriers[i]; b.arrived > 0 {
			bl.releaseIfComplete(b)
		}
	}
}

func (c *compiler) sleep() {
	c.operands(1)
	duration := c.src(0, c.takeType(ptx.U32))
	if duration == zero {
		c.execute(func(w *warp, lanes laneMask) error {
			w.signal(emu.SitOut, lanes)
			return nil
		})
		return
	}
	// The ISA allows a sleep of no time at all, so this only lets others run.
	c.control(func(w *warp, _ laneMask) error {
		w.polled, w.yielded, w.status = true, true, emu.Sleeping
		return nil
	})
}

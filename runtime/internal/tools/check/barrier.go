package check

import (
	"math/bits"
	"slices"

	"github.com/offcc/offcc/internal/wire/checkwire"
	"github.com/offcc/offcc/runtime/internal/emu"
)

// A gathering is the threads that have reached the block's next barrier.
type gathering struct {
	// places has the threads of each call stack.
	places []place
	// present and idle have each wave's lanes that have arrived, and that have said that they sit out.
	present, idle []emu.LaneMask
	stack         []uint64
}

type place struct {
	first   checkwire.Event
	threads int
}

func (g *gathering) startGathering(waves int) {
	g.places = g.places[:0]
	g.present, g.idle = append(g.present[:0], make([]emu.LaneMask, waves)...), append(g.idle[:0], make([]emu.LaneMask, waves)...)
}

// Barrier implements emu.Sanitizer.
func (c *Checker) Barrier(wave emu.Inspector, lanes emu.LaneMask) {
	c.enter(wave)
	number := c.first / c.width
	lanes &= 1<<c.wave.Lanes() - 1
	members := lanes &^ c.idle[number]
	c.present[number] |= lanes
	if c.idle[number] &^= lanes; members == 0 || c.first < c.helpers {
		return
	}
	c.stack = c.wave.Stack(c.stack[:0], members.First())
	i := slices.IndexFunc(c.places, func(p place) bool { return slices.Equal(p.first.Stack, c.stack) })
	if i < 0 {
		i, c.places = len(c.places), append(c.places, place{first: c.event(members.First())})
	}
	c.places[i].threads += bits.OnesCount64(uint64(members))
}

// BarrierOpens implements emu.Sanitizer. Hardware opens a barrier without the
// threads that have ended or are masked off, and takes any barrier for any other.
func (c *Checker) BarrierOpens(whole bool) {
	absent := c.threads - c.helpers
	for wave := c.helpers / c.width; wave < len(c.present); wave++ {
		absent -= bits.OnesCount64(uint64(c.present[wave] | c.idle[wave]))
	}
	if whole && len(c.places) > 0 && (absent > 0 || len(c.places) > 1) && c.failure == nil {
		c.reportDivergence(absent)
	}
	clear(c.present)
	c.places = c.places[:0]
	c.passBarrier()
}

func (c *Checker) reportDivergence(absent int) {
	f := &checkwire.Finding{Kind: checkwire.DivergentBarrier, Event: c.places[0].first, Arrived: c.places[0].threads, Threads: absent}
	for _, p := range c.places {
		f.Threads += p.threads
	}
	if len(c.places) > 1 {
		f.Other = &c.places[1].first
	}
	_ = c.stop(f) // the next instruction fails
}

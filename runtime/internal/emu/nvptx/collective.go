package nvptx

import (
	"fmt"
	"math"
	"slices"

	"github.com/offcc/offcc/internal/format/ptx"
	"github.com/offcc/offcc/runtime/internal/emu"
)

// A collective is an instruction such as shfl.sync, at which the threads of a
// member mask meet. They may come from different instructions of one opcode.
type collective struct {
	opcode string
	finish finishFunc
}

// A finishFunc gives a strand its results, from the values that the present lanes offered.
type finishFunc func(w *warp, s strand, present laneMask)

// An attendee is a strand that waits for the rest of its members.
type attendee struct {
	strand
	op      *collective
	members laneMask
}

func (c *compiler) meet(offer, members slot, finish finishFunc) {
	o := &collective{c.in.Opcode, finish}
	c.control(func(w *warp, lanes laneMask) error {
		w.block.progressed = true
		w.offered.copyFrom(w.vector(offer), lanes)
		for lanes != 0 {
			mask, same := w.vector(members).agreeing(lanes, math.MaxUint32)
			if outside := same &^ laneMask(mask); outside != 0 {
				return emu.LaneFault(outside.first(), fmt.Errorf("the thread is not in its own member mask, %#x", mask))
			}
			w.meeting = append(w.meeting, attendee{w.detach(same), o, laneMask(mask)})
			lanes &^= same
		}
		w.concludeMeetings()
		return nil
	})
}

// concludeMeetings resumes the strands whose live members are all present.
func (w *warp) concludeMeetings() {
	var done laneMask
	for _, a := range w.meeting {
		var present laneMask
		for _, other := range w.meeting {
			if other.members == a.members && other.op.opcode == a.op.opcode {
				present |= other.lanes
			}
		}
		if present == a.members&w.live {
			a.op.finish(w, a.strand, present)
			w.resume(a.strand)
			done |= a.lanes
		}
	}
	w.meeting = slices.DeleteFunc(w.meeting, func(a attendee) bool { return a.lanes&done != 0 })
}

func (c *compiler) shuffle() {
	c.require("sync")
	mode := c.require("up", "down", "bfly", "idx")
	t := c.takeType(ptx.B32)
	c.operands(5)
	a, b, bounds, members := c.src(1, t), c.src(2, t), c.src(3, t), c.src(4, t)
	d, p := c.pair(t)
	c.meet(a, members, func(w *warp, s strand, present laneMask) {
		registers := s.frame.registers
		b, bounds := w.vectorIn(registers, b), w.vectorIn(registers, bounds)
		for lane := range s.lanes.each {
			from, inRange := shuffleSource(mode[0], lane, int(b[lane]&31), int(bounds[lane]&31), int(bounds[lane]>>8&31))
			if !inRange {
				from = lane
			}
			registers[d][lane], registers[p][lane] = w.offered[from], bit(inRange)
			if !present.has(from) {
				registers[d][lane] = undefined
			}
		}
	})
}

// shuffleSource gives the lane to read, for the first letter of a mode (PTX ISA, "shfl.sync").
func shuffleSource(mode byte, lane, b, clamp, segment int) (from int, inRange bool) {
	limit := lane&segment | clamp&^segment
	switch mode {
	case 'u':
		return lane - b, lane-b >= limit
	case 'd':
		from = lane + b
	case 'b':
		from = lane ^ b
	default:
		from = lane&segment | b&^segment
	}
	return from, from <= limit
}

func (c *compiler) vote() {
	c.require("sync")
	mode := c.require("all", "any", "uni", "ballot")
	t := ptx.Pred
	if mode == "ballot" {
		t = ptx.B32
	}
	c.operands(3)
	a, members, d := c.src(1, ptx.Pred), c.src(2, ptx.B32), c.dst(0, c.takeType(t))
	c.meet(a, members, func(w *warp, s strand, present laneMask) {
		ayes := w.offered.where(present)
		result := uint64(ayes)
		switch mode {
		case "all":
			result = bit(ayes == present)
		case "any":
			result = bit(ayes != 0)
		case "uni":
			result = bit(ayes == 0 || ayes == present)
		}
		s.frame.registers[d].fill(s.lanes, result)
	})
}

func (c *compiler) match() {
	c.require("sync")
	all := c.require("any", "all") == "all"
	t := c.takeType(ptx.B32, ptx.B64)
	c.operands(3)
	a, members := c.src(1, t), c.src(2, ptx.B32)
	d, p := c.pair(ptx.B32)
	c.meet(a, members, func(w *warp, s strand, present laneMask) {
		for rest := present; rest != 0; {
			_, same := w.offered.agreeing(rest, lowBits(t.Bits()))
			rest &^= same
			result := uint64(same)
			if all && same != present {
				result = 0
			}
			s.frame.registers[d].fill(same&s.lanes, result)
			s.frame.registers[p].fill(same&s.lanes, bit(same == present))
		}
	})
}

func (c *compiler) reduce() {
	c.require("sync")
	name := c.require("add", "min", "max", "and", "or", "xor")
	t := c.takeType(ptx.U32, ptx.S32, ptx.B32)
	c.operands(3)
	a, members, d := c.src(1, t), c.src(2, ptx.B32), c.dst(0, t)
	combine := combiner(name, t)
	c.meet(a, members, func(w *warp, s strand, present laneMask) {
		result := w.offered[present.first()]
		for lane := range (present & (present - 1)).each {
			result = combine(result, w.offered[lane], 0)
		}
		s.frame.registers[d].fill(s.lanes, result)
	})
}

func (c *compiler) elect() {
	c.require("sync")
	c.operands(2)
	members := c.src(1, ptx.B32)
	d, p := c.pair(ptx.B32)
	c.meet(zero, members, func(_ *warp, s strand, present laneMask) {
		for lane := range s.lanes.each {
			s.frame.registers[d][lane], s.frame.registers[p][lane] = uint64(present.first()), bit(lane == present.first())
		}
	})
}

func (c *compiler) activeMask() {
	c.operands(1)
	d := c.dst(0, c.takeType(ptx.B32))
	c.execute(func(w *warp, lanes laneMask) error {
		w.vector(d).fill(lanes, uint64(lanes))
		return nil
	})
}

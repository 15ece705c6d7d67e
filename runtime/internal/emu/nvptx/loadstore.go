package nvptx

import (
	"math"
	"unsafe"

	"github.com/offcc/offcc/internal/format/ptx"
	"github.com/offcc/offcc/runtime/internal/emu"
)

// stateSpace claims the instruction's space.
func (c *compiler) stateSpace() ptx.Space {
	switch name := c.choice("global", "shared", "shared::cta", "local", "const", "param", "param::entry", "param::func"); name {
	case "shared::cta":
		return ptx.Shared
	case "param::entry", "param::func":
		return ptx.Param
	default:
		space, _ := ptx.SpaceNamed(name)
		return space
	}
}

// ordering claims the modifiers of the memory model, and says whether the access
// synchronises. The host's ordering, x86's, gives all that they ask for.
func (c *compiler) ordering() bool {
	c.flag("mmio")
	c.choice("cta", "cluster", "gpu", "sys")
	return c.choice("volatile", "relaxed", "acquire", "release", "acq_rel") != "" && !c.flag("weak")
}

// addressing compiles an operand in brackets.
func (c *compiler) addressing(o *ptx.Operand, op emu.Op, size uint64) *access {
	a := &access{op: op, space: c.stateSpace(), base: zero, place: place{absolute, o.Value}, size: size}
	if o.Kind != ptx.AddressOperand {
		c.fail("the address must be in brackets")
		return a
	}
	if a.space == ptx.Const && op != emu.Read || op == emu.Atomic && (a.space == ptx.Local || a.space == ptx.Param) {
		c.fail("%s memory allows no %s", a.space, op)
	}
	base := &o.Elements[0]
	if base.Kind != ptx.VariableOperand {
		if t := c.typeOf(base); t.Bits() == 32 {
			a.base = c.compute(extend[uint32], c.registers.temporary(), c.source(base, t))
		} else {
			a.base = c.source(base, ptx.U64)
		}
		if a.space == ptx.Param && !c.function.source.Kernel {
			a.space = ptx.Local
		}
		return a
	}
	v := base.Symbol.Variable
	if a.space != ptx.Generic && a.space != v.Space {
		c.fail("%s is in %s memory", v.Name, v.Space)
	}
	a.space, a.place = v.Space, c.placeOf(base)
	a.place.offset += o.Value
	if c.inFrame(v) {
		a.space = ptx.Local
	}
	return a
}

// elements claims a load's or a store's type and length, and gives the
// operands of its data. A 128-bit value counts as two elements.
func (c *compiler) elements(o *ptx.Operand, bind func(*ptx.Operand, ptx.Type) slot) (ptx.Type, []slot) {
	length := 1
	if name := c.choice("v2", "v4", "v8"); name != "" {
		length = int(name[1] - '0')
	}
	t := c.takeType(ptx.B8, ptx.B16, ptx.B32, ptx.B64, ptx.B128, ptx.U8, ptx.U16, ptx.U32, ptx.U64,
		ptx.S8, ptx.S16, ptx.S32, ptx.S64, ptx.F32, ptx.F64)
	operands := []ptx.Operand{*o}
	if o.Kind == ptx.VectorOperand {
		operands = o.Elements
	}
	if len(operands) != length || uint64(length)*t.Bytes() > maxAccessBytes {
		c.fail("it has %d values for a vector of %d, of at most %d bytes", len(operands), length, maxAccessBytes)
	}
	var slots []slot
	for i := range operands {
		s := bind(&operands[i], t)
		if slots = append(slots, s); t == ptx.B128 {
			slots = append(slots, s+1)
		}
	}
	if t == ptx.B128 {
		t = ptx.B64
	}
	return t, slots
}

func (c *compiler) cacheHints() {
	c.choice("ca", "cg", "cs", "lu", "cv", "wb", "wt")
	c.choice("L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last", "L1::no_allocate")
	c.choice("L2::64B", "L2::128B", "L2::256B")
	c.flag("nc")
}

// A moveFunc loads or stores lanes [lo, hi) of a register, at their offsets from a pointer.
type moveFunc func(data *vector, pointer unsafe.Pointer, offsets *vector, lo, hi uint)

func gather[T integer](data *vector, pointer unsafe.Pointer, offsets *vector, lo, hi uint) {
	at := func(offset uint64) uint64 { return uint64(*(*T)(unsafe.Add(pointer, offset))) }
	if hi-lo == warpSize {
		for i := 0; i <= warpSize-8; i += 8 {
			d, o := (*[8]uint64)(data[i:]), (*[8]uint64)(offsets[i:])
			d[0], d[1], d[2], d[3] = at(o[0]), at(o[1]), at(o[2]), at(o[3])
			d[4], d[5], d[6], d[7] = at(o[4]), at(o[5]), at(o[6]), at(o[7])
		}
		return
	}
	for i := lo; i < hi; i++ {
		data[i%warpSize] = at(offsets[i%warpSize])
	}
}

func scatter[T integer](data *vector, pointer unsafe.Pointer, offsets *vector, lo, hi uint) {
	at := func(offset uint64) *T { return (*T)(unsafe.Add(pointer, offset)) }
	if hi-lo == warpSize {
		for i := 0; i <= warpSize-4; i += 4 {
			d, o := (*[4]uint64)(data[i:]), (*[4]uint64)(offsets[i:])
			*at(o[0]), *at(o[1]), *at(o[2]), *at(o[3]) = T(d[0]), T(d[1]), T(d[2]), T(d[3])
		}
		return
	}
	for i := lo; i < hi; i++ {
		*at(offsets[i%warpSize]) = T(data[i%warpSize])
	}
}

func (c *compiler) load() {
	c.operands(2)
	t, data := c.elements(c.operand(0), c.destination)
	a := c.addressing(c.operand(1), emu.Read, t.Bytes()*uint64(len(data)))
	a.polls = c.ordering()
	c.emitMove(a, t, data, byType[moveFunc](t, gather[int8], gather[uint8], gather[int16], gather[uint16], gather[int32], gather[uint32], gather[uint64], gather[uint64]))
}

// gap stands for an element of a vector that a store leaves alone.
const gap slot = math.MinInt32

func (c *compiler) store() {
	c.operands(2)
	t, data := c.elements(c.operand(1), func(o *ptx.Operand, t ptx.Type) slot {
		if o.Kind == ptx.SinkOperand && c.operand(1).Kind == ptx.VectorOperand && t != ptx.B128 {
			return gap
		}
		return c.source(o, t)
	})
	a := c.addressing(c.operand(0), emu.Write, t.Bytes()*uint64(len(data)))
	c.ordering()
	c.emitMove(a, t, data, byType[moveFunc](t, scatter[uint8], scatter[uint8], scatter[uint16], scatter[uint16], scatter[uint32], scatter[uint32], scatter[uint64], scatter[uint64]))
}

func (c *compiler) emitMove(a *access, t ptx.Type, data []slot, move moveFunc) {
	c.cacheHints()
	size := t.Bytes()
	a.transfer = func(w *warp, memory area, offsets *vector, lo, hi uint) {
		for i, s := range data {
			if s != gap {
				move(w.vector(s), memory.at(uint64(i)*size), offsets, lo, hi)
			}
		}
	}
	if len(data) != 1 || data[0] == gap {
		c.execute(a.execute)
		return
	}
	alone := byType(t, moveAlone[int8], moveAlone[uint8], moveAlone[int16], moveAlone[uint16], moveAlone[int32], moveAlone[uint32], moveAlone[uint64], moveAlone[uint64])
	c.execute(alone(a, data[0]))
}

// moveAlone gives a load or a store a short cut for a lone thread, which is what
// runs the serial parts of a region.
func moveAlone[T integer](a *access, data slot) executeFunc {
	return func(w *warp, lanes laneMask) error {
		if lanes&(lanes-1) != 0 || a.polls || w.block.watched {
			return a.execute(w, lanes)
		}
		lane := uint(lanes.first()) % warpSize
		pointer := (*T)(w.pointerTo(a, lane))
		switch {
		case pointer == nil:
			return a.execute(w, lanes)
		case a.op == emu.Read:
			w.vector(data)[lane] = uint64(*pointer)
		default:
			*pointer = T(w.vector(data)[lane])
		}
		return nil
	}
}

func (c *compiler) convertAddress() {
	to, space := c.flag("to"), c.stateSpace()
	t := c.takeType(ptx.U64)
	c.operands(2)
	if space == ptx.Generic {
		c.unsupported("it needs a state space that the emulator has")
	}
	offset := window(space)
	if to {
		offset = -offset
	}
	a := c.src(1, t)
	c.compute(add, c.dst(0, t), a, c.constant(offset))
}

func (c *compiler) testSpace() {
	space, m := c.stateSpace(), c.module
	if space == ptx.Generic {
		c.unsupported("it needs a state space that the emulator has")
	}
	c.simple(perLane(func(address, _, _ uint64) uint64 {
		actual := spaceOf(address)
		if actual == ptx.Global && m.isConstant(address) {
			actual = ptx.Const
		}
		// The window of a kernel's parameters lies within the global one.
		return bit(actual == space || actual == ptx.Param && space == ptx.Global)
	}), ptx.Pred, ptx.U64)
}

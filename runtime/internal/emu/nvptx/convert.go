package nvptx

import (
	"math"

	"github.com/offcc/offcc/internal/format/ptx"
)

func (c *compiler) move() {
	t := c.takeType(ptx.Pred, ptx.B16, ptx.B32, ptx.B64, ptx.B128, ptx.U16, ptx.U32, ptx.U64,
		ptx.S16, ptx.S32, ptx.S64, ptx.F32, ptx.F64)
	c.operands(2)
	switch to, from := c.operand(0), c.operand(1); {
	case to.Kind == ptx.VectorOperand:
		c.unpack(t, to.Elements)
	case from.Kind == ptx.VectorOperand:
		c.pack(t, from.Elements)
	case t == ptx.B128:
		a, d := c.src(1, t), c.dst(0, t)
		c.compute(move, d, a)
		c.compute(move, d+1, a+1)
	default:
		c.simple(move, t, t)
	}
}

// partOf gives the type of the parts into which mov cuts a value.
func (c *compiler) partOf(t ptx.Type, parts int) ptx.Type {
	for _, part := range [...]ptx.Type{ptx.B8, ptx.B16, ptx.B32, ptx.B64} {
		if (parts == 2 || parts == 4) && part.Bits()*uint(parts) == t.Bits() {
			return part
		}
	}
	c.fail("a .%s can't have %d parts", t, parts)
	return ptx.B8
}

// insertPart keeps c bits of a, and puts b above them.
func insertPart(d, a, b, c *vector, lo, hi uint) {
	lanewise(d, a, b, c, lo, hi, func(a, b, c uint64) uint64 { return a&(1<<(c%64)-1) | b<<(c%64) })
}

func (c *compiler) pack(t ptx.Type, parts []ptx.Operand) {
	part := c.partOf(t, len(parts))
	var words []slot
	for i := range parts {
		value := c.source(&parts[i], part)
		if position := uint64(i) * uint64(part.Bits()) % 64; position == 0 {
			words = append(words, value)
		} else {
			last := &words[len(words)-1]
			*last = c.compute(insertPart, c.registers.temporary(), *last, value, c.constant(position))
		}
	}
	d := c.dst(0, t)
	for i, word := range words {
		c.compute(move, d+slot(i), word)
	}
}

func (c *compiler) unpack(t ptx.Type, parts []ptx.Operand) {
	part, whole := c.partOf(t, len(parts)), c.src(1, t)
	for i := range parts {
		position := uint64(i) * uint64(part.Bits())
		if parts[i].Kind != ptx.SinkOperand {
			c.compute(shiftRight[uint64], c.destination(&parts[i], part), whole+slot(position/64), c.constant(position%64))
		}
	}
}

// convert compiles cvt (PTX ISA, "cvt").
func (c *compiler) convert() {
	scalar := []ptx.Type{ptx.U8, ptx.U16, ptx.U32, ptx.U64, ptx.S8, ptx.S16, ptx.S32, ptx.S64, ptx.F16, ptx.BF16, ptx.F32, ptx.F64}
	to := c.takeType(append(scalar, ptx.F16x2, ptx.BF16x2)...)
	from := c.takeType(scalar...)
	switch {
	case from.Float() && to.Float():
		c.convertFloat(to, from)
	case from.Float():
		c.floatToInteger(to, from)
	case to.Float():
		c.integerToFloat(to, from)
	default:
		c.convertInteger(to, from)
	}
}

func (c *compiler) convertInteger(to, from ptx.Type) {
	// A register wider than the result is filled as the result's sign asks.
	filled := c.typeOf(c.operand(0)).Bits() > to.Bits()
	var f laneFunc
	switch {
	case c.flag("sat"):
		f = perLane(func(a, _, _ uint64) uint64 {
			value, greatest := widen(from, a), lowBits(to.Bits()-uint(bit(to.Signed())))
			if isLess(from, a, 0) {
				return uint64(max(int64(value), int64(pick(to.Signed(), ^greatest, 0))))
			}
			return min(value, greatest)
		})
	case to.Bits() <= from.Bits() && !filled:
		f = move
	case to.Bits() <= from.Bits():
		f = typed("extend", to)
	case filled:
		f = perLane(func(a, _, _ uint64) uint64 { return widen(to, widen(from, a)) })
	default:
		f = typed("extend", from)
	}
	c.simple(f, to, from)
}

func (c *compiler) floatToInteger(to, from ptx.Type) {
	r := roundingNamed(c.require("rni", "rzi", "rmi", "rpi"))
	m := floatMode{format: formatOf(from), flush: c.flag("ftz") && from == ptx.F32}
	c.flag("sat") // implied
	greatest := lowBits(to.Bits() - uint(bit(to.Signed())))
	least := pick(to.Signed(), ^greatest, 0)
	above, below := 2*float64(greatest/2+1), float64(int64(least))
	ofNaN := pick(from == ptx.F64 || to.Bits() == 64, widen(to, 1<<(to.Bits()-1)), 0)
	signed := to.Signed()
	c.simple(perLane(func(a, _, _ uint64) uint64 {
		switch x := r.toIntegral(m.input(a)); {
		case x != x:
			return ofNaN
		case x >= above:
			return greatest
		case x <= below:
			return least
		case signed:
			return uint64(int64(x))
		default:
			return uint64(x)
		}
	}), to, from)
}

func (c *compiler) integerToFloat(to, from ptx.Type) {
	m := c.floatMode(to)
	if to != to.Element() {
		c.fail("packed values are made from floats")
	}
	plain := m == floatMode{format: m.format} && from != ptx.U64
	var f scalarFunc
	switch {
	case plain && to == ptx.F32:
		f = func(a, _, _ uint64) uint64 { return fromSingle(float32(int64(widen(from, a)))) }
	case plain && to == ptx.F64:
		f = func(a, _, _ uint64) uint64 { return fromDouble(float64(int64(widen(from, a)))) }
	default:
		f = func(a, _, _ uint64) uint64 {
			value, negative := widen(from, a), isLess(from, a, 0)
			return m.output(m.decode(m.round(m.rounding, negative, pick(negative, -value, value), 0)))
		}
	}
	c.simple(perLane(f), to, from)
}

func widenSingle(d, a, b, c *vector, lo, hi uint) {
	lanewise(d, a, b, c, lo, hi, func(a, _, _ uint64) uint64 { return fromDouble(float64(toSingle(a))) })
}

func narrowDouble(d, a, b, c *vector, lo, hi uint) {
	lanewise(d, a, b, c, lo, hi, func(a, _, _ uint64) uint64 { return uint64(math.Float32bits(float32(toDouble(a)))) })
}

func (c *compiler) convertFloat(to, from ptx.Type) {
	integral := c.choice("rni", "rzi", "rmi", "rpi")
	out, r := c.floatMode(to), roundingNamed(integral)
	plain := out == floatMode{format: out.format} && integral == ""
	// .ftz concerns only values of type f32.
	in := floatMode{format: formatOf(from), flush: out.flush && from == ptx.F32}
	out.flush = out.flush && to == ptx.F32
	one := func(a, _, _ uint64) uint64 {
		x := in.input(a)
		if integral != "" {
			x = r.toIntegral(x)
		}
		return out.output(x)
	}
	switch {
	case plain && to == ptx.F64 && from == ptx.F32:
		c.simple(widenSingle, to, from)
	case plain && to == ptx.F32 && from == ptx.F64:
		c.simple(narrowDouble, to, from)
	case to != to.Element():
		c.simple(perLane(func(high, low, _ uint64) uint64 { return one(high, 0, 0)<<16 | one(low, 0, 0) }), to, from, from)
	default:
		c.simple(perLane(one), to, from)
	}
}

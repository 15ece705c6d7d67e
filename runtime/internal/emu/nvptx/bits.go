package nvptx

import (
	"math"
	"math/bits"

	"github.com/offcc/offcc/internal/format/ptx"
)

func (c *compiler) logic(name string) {
	if name == "shr" {
		t := c.takeType(ptx.B16, ptx.B32, ptx.B64, ptx.U16, ptx.U32, ptx.U64, ptx.S16, ptx.S32, ptx.S64)
		c.simple(typed(name, t), t, t, ptx.U32)
		return
	}
	allowed := []ptx.Type{ptx.B16, ptx.B32, ptx.B64, ptx.Pred}
	if name == "shl" || name == "cnot" {
		allowed = allowed[:3]
	}
	t := c.takeType(allowed...)
	switch name {
	case "and":
		c.simple(and, t, t, t)
	case "or":
		c.simple(or, t, t, t)
	case "xor":
		c.simple(xor, t, t, t)
	case "shl":
		c.simple(shiftLeft, t, t, ptx.U32)
	case "cnot":
		c.simple(typed("eq", t), t, t)
	case "not":
		c.withConstant(xor, t, lowBits(t.Bits()))
	}
}

// withConstant compiles an instruction of one source as f(source, value).
func (c *compiler) withConstant(f laneFunc, t ptx.Type, value uint64) {
	c.operands(2)
	a := c.src(1, t)
	c.compute(f, c.dst(0, t), a, c.constant(value))
}

func (c *compiler) countBits(name string) {
	t := c.takeType(ptx.B32, ptx.B64, ptx.U32, ptx.U64, ptx.S32, ptx.S64)
	width := int(t.Bits())
	result := ptx.U32
	var f scalarFunc
	switch name {
	case "popc":
		f = func(a, _, _ uint64) uint64 { return uint64(bits.OnesCount64(a << (64 - width))) }
	case "clz":
		f = func(a, _, _ uint64) uint64 { return uint64(min(bits.LeadingZeros64(a<<(64-width)), width)) }
	case "brev":
		f, result = func(a, _, _ uint64) uint64 { return bits.Reverse64(a) >> (64 - width) }, t
	case "bfind":
		asShift := c.flag("shiftamt")
		f = func(a, _, _ uint64) uint64 {
			length := bits.Len64(widen(t, pick(isLess(t, a, 0), ^a, a)))
			return pick(asShift && length > 0, uint64(width-length), uint64(length-1))
		}
	}
	c.simple(perLane(f), result, t)
}

// extract gives a field of a value, extended as its type's sign asks (PTX ISA, "bfe").
func extract(t ptx.Type, value uint64, position, length uint) uint64 {
	if length == 0 {
		return 0
	}
	spare := 64 - min(length, 64)
	if value = widen(t, value); t.Signed() {
		return uint64(int64(value) >> position << spare >> spare)
	}
	return value >> position << spare >> spare
}

func (c *compiler) bitField(name string) {
	const word = ptx.B32
	switch name {
	case "bfe":
		t := c.takeType(ptx.U32, ptx.U64, ptx.S32, ptx.S64)
		c.simple(perLane(func(a, position, length uint64) uint64 {
			return extract(t, a, uint(uint8(position)), uint(uint8(length)))
		}), t, t, word, word)
	case "bfi":
		c.insertField()
	case "bmsk":
		c.takeType(word)
		limit := c.shiftLimit()
		c.simple(perLane(func(position, length, _ uint64) uint64 { return lowBits(limit(length)) << limit(position) }), word, word, word)
	case "szext":
		t, limit := c.takeType(ptx.U32, ptx.S32), c.shiftLimit()
		c.simple(perLane(func(a, length, _ uint64) uint64 { return extract(t, a, 0, limit(length)) }), t, t, word)
	case "shf":
		c.takeType(word)
		left, limit := c.require("l", "r") == "l", c.shiftLimit()
		c.simple(perLane(func(low, high, amount uint64) uint64 {
			both := high<<32 | low&math.MaxUint32
			return pick(left, both<<limit(amount)>>32, both>>limit(amount))
		}), word, word, word, word)
	case "lop3":
		c.lookUpLogic()
	case "prmt":
		c.permute()
	case "fns":
		c.takeType(word)
		c.simple(perLane(findNthSet), word, word, word, word)
	}
}

// shiftLimit claims .clamp or .wrap, which say what becomes of a count past 31.
func (c *compiler) shiftLimit() func(uint64) uint {
	if c.require("clamp", "wrap") == "wrap" {
		return func(n uint64) uint { return uint(n % 32) }
	}
	return func(n uint64) uint { return uint(min(uint32(n), 32)) }
}

func (c *compiler) insertField() {
	t := c.takeType(ptx.B32, ptx.B64)
	c.operands(5)
	field, base, position, length := c.src(1, t), c.src(2, t), c.src(3, ptx.U32), c.src(4, ptx.U32)
	mask := c.compute(perLane(func(position, length, _ uint64) uint64 {
		return lowBits(uint(uint8(length))) << uint8(position)
	}), c.registers.temporary(), position, length)
	shifted := c.compute(perLane(func(field, position, _ uint64) uint64 { return field << uint8(position) }), c.registers.temporary(), field, position)
	c.compute(perLane(func(field, base, mask uint64) uint64 { return field&mask | base&^mask }), c.dst(0, t), shifted, base, mask)
}

func (c *compiler) lookUpLogic() {
	t := c.takeType(ptx.B32)
	c.operands(5)
	x, y, z, table := c.src(1, t), c.src(2, t), c.src(3, t), c.immediate(4)
	c.compute(perLane(func(a, b, c uint64) (result uint64) {
		for row := range 8 {
			if table>>row&1 != 0 {
				result |= pick(row&4 != 0, a, ^a) & pick(row&2 != 0, b, ^b) & pick(row&1 != 0, c, ^c)
			}
		}
		return result
	}), c.dst(0, t), x, y, z)
}

func (c *compiler) permute() {
	t := c.takeType(ptx.B32)
	// Each mode is four selectors of the plain form, chosen by c's low bits.
	var selectors [4]uint64
	mode := c.choice("f4e", "b4e", "rc8", "ecl", "ecr", "rc16")
	switch mode {
	case "f4e":
		selectors = [4]uint64{0x3210, 0x4321, 0x5432, 0x6543}
	case "b4e":
		selectors = [4]uint64{0x5670, 0x6701, 0x7012, 0x0123}
	case "rc8":
		selectors = [4]uint64{0x0000, 0x1111, 0x2222, 0x3333}
	case "ecl":
		selectors = [4]uint64{0x3210, 0x3211, 0x3222, 0x3333}
	case "ecr":
		selectors = [4]uint64{0x0000, 0x1110, 0x2210, 0x3210}
	case "rc16":
		selectors = [4]uint64{0x1010, 0x3232, 0x1010, 0x3232}
	}
	c.simple(perLane(func(a, b, selector uint64) (result uint64) {
		if mode != "" {
			selector = selectors[selector%4]
		}
		both := b<<32 | a&math.MaxUint32
		for i := range 4 {
			digit := selector >> (4 * i)
			chosen := int8(both >> (8 * (digit & 7)))
			if digit&8 != 0 {
				chosen >>= 7
			}
			result |= uint64(uint8(chosen)) << (8 * i)
		}
		return result
	}), t, t, t, t)
}

// findNthSet counts set bits of mask from base, upwards or downwards by offset's sign.
func findNthSet(mask, base, offset uint64) uint64 {
	position, count, step := int64(uint32(base)), int64(int32(offset)), int64(1)
	if count == 0 {
		return pick(position < 32 && mask>>position&1 != 0, base, math.MaxUint32)
	}
	if count < 0 {
		count, step = -count, -1
	}
	for ; position >= 0 && position < 32; position += step {
		if count -= int64(mask >> position & 1); count == 0 {
			return uint64(position)
		}
	}
	return math.MaxUint32
}

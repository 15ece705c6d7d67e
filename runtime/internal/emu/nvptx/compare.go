package nvptx

import "github.com/offcc/offcc/internal/format/ptx"

// The outcomes of comparing floats, as bits of the set that makes a test true.
const (
	whenUnordered = 1 << 0
	whenLess      = 1 << 1
	whenEqual     = 1 << 2
	whenGreater   = 1 << 4
)

func holds[T float32 | float64](a, b T, outcomes uint64) uint64 {
	return outcomes >> (bit(a < b) | bit(a == b)<<1 | bit(a > b)<<2) & 1
}

func compareSingle(d, a, b, c *vector, lo, hi uint) {
	lanewise(d, a, b, c, lo, hi, func(a, b, outcomes uint64) uint64 { return holds(toSingle(a), toSingle(b), outcomes) })
}

func compareDouble(d, a, b, c *vector, lo, hi uint) {
	lanewise(d, a, b, c, lo, hi, func(a, b, outcomes uint64) uint64 { return holds(toDouble(a), toDouble(b), outcomes) })
}

func (c *compiler) floatOutcomes() uint64 {
	name := c.require("eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan")
	outcomes := pick(name[len(name)-1] == 'u', whenUnordered, 0)
	switch name[:2] {
	case "eq":
		return outcomes | whenEqual
	case "ne":
		return outcomes | whenLess | whenGreater
	case "lt":
		return outcomes | whenLess
	case "le":
		return outcomes | whenLess | whenEqual
	case "gt":
		return outcomes | whenGreater
	case "ge":
		return outcomes | whenGreater | whenEqual
	case "nu":
		return whenLess | whenEqual | whenGreater
	}
	return whenUnordered
}

func (c *compiler) comparedType() ptx.Type {
	return c.takeType(ptx.B16, ptx.B32, ptx.B64, ptx.U16, ptx.U32, ptx.U64, ptx.S16, ptx.S32, ptx.S64,
		ptx.F32, ptx.F64, ptx.F16, ptx.BF16, ptx.F16x2, ptx.BF16x2)
}

// comparison claims the test, and gives a function that emits d = test(a, b).
func (c *compiler) comparison(t ptx.Type) func(d, a, b slot) slot {
	if t.Float() {
		m, outcomes := floatMode{format: formatOf(t), flush: c.flag("ftz")}, c.constant(c.floatOutcomes())
		f := laneFunc(compareSingle)
		if t == ptx.F64 {
			f = compareDouble
		} else if t != ptx.F32 || m.flush {
			f = perLane(func(a, b, outcomes uint64) uint64 { return holds(m.input(a), m.input(b), outcomes) })
		}
		return func(d, a, b slot) slot { return c.compute(f, d, a, b, outcomes) }
	}
	f, swap, invert := typed("lt", t), false, false
	switch name := c.require("eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"); name {
	case "eq", "ne":
		f, invert = typed("eq", t), name == "ne"
	case "gt", "hi":
		swap = true
	case "ge", "hs":
		invert = true
	case "le", "ls":
		swap, invert = true, true
	}
	return func(d, a, b slot) slot {
		if swap {
			a, b = b, a
		}
		return c.compute(f, d, a, b, c.constant(bit(invert)))
	}
}

// combination claims a Boolean operator, with the predicate that it takes. With
// none, it gives an operation that changes nothing.
func (c *compiler) combination() (f laneFunc, other slot) {
	name := c.choice("and", "or", "xor")
	if name == "" {
		c.operands(3)
		return move, zero
	}
	c.operands(4)
	// The copy keeps the value, should the predicate also be a destination.
	other = c.compute(move, c.registers.temporary(), c.src(3, ptx.Pred))
	switch name {
	case "and":
		return and, other
	case "or":
		return or, other
	}
	return xor, other
}

func (c *compiler) upperHalf(s slot) slot {
	return c.compute(shiftRight[uint32], c.registers.temporary(), s, c.constant(16))
}

func (c *compiler) setPredicate() {
	t := c.comparedType()
	compare, a, b := c.comparison(t), c.src(1, t), c.src(2, t)
	if len(c.in.Operands) == 3 && c.operand(0).Kind != ptx.PairOperand {
		compare(c.dst(0, ptx.Pred), a, b)
		return
	}
	combine, other := c.combination()
	first, second := compare(c.registers.temporary(), a, b), c.registers.temporary()
	if t != t.Element() {
		compare(second, c.upperHalf(a), c.upperHalf(b))
	} else {
		c.compute(xor, second, first, c.constant(1))
	}
	if c.guard.guarded { // the guard too may be a destination
		c.guard.guard = c.copyGuard()
	}
	p, q := c.pair(ptx.Pred)
	c.compute(combine, p, first, other)
	c.compute(combine, q, second, other)
}

func (c *compiler) copyGuard() slot {
	guard := c.guard
	c.guard = op{}
	defer func() { c.guard = guard }()
	return c.compute(move, c.registers.temporary(), guard.guard)
}

func (c *compiler) set() {
	result, t := c.takeType(ptx.U32, ptx.S32, ptx.F32), c.comparedType()
	if t != t.Element() {
		c.unsupported("the emulator has no set of packed values")
	}
	truth := c.comparison(t)(c.registers.temporary(), c.src(1, t), c.src(2, t))
	combine, other := c.combination()
	c.compute(combine, truth, truth, other)
	yes := c.constant(pick(result == ptx.F32, fromSingle(1), lowBits(32)))
	c.compute(selectLanes, c.dst(0, result), yes, zero, truth)
}

func (c *compiler) selectByPredicate() {
	t := c.comparedType()
	c.simple(selectLanes, t, t, t, ptx.Pred)
}

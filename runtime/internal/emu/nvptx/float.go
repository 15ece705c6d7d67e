package nvptx

import (
	"math"

	"github.com/offcc/offcc/internal/format/ptx"
)

func toSingle(value uint64) float32 { return math.Float32frombits(uint32(value)) }

// fromSingle gives the canonical NaN, as all of a GPU's f32 arithmetic does.
func fromSingle(x float32) uint64 {
	if x != x {
		return math.MaxInt32
	}
	return uint64(math.Float32bits(x))
}

func toDouble(value uint64) float64 { return math.Float64frombits(value) }

func fromDouble(x float64) uint64 { return math.Float64bits(x) }

func addSingle(d, a, b, c *vector, lo, hi uint) {
	if wide(lo, hi) {
		addSingleAVX2(d, a, b, c)
		return
	}
	lanewise(d, a, b, c, lo, hi, func(a, b, _ uint64) uint64 { return fromSingle(toSingle(a) + toSingle(b)) })
}

func subtractSingle(d, a, b, c *vector, lo, hi uint) {
	if wide(lo, hi) {
		subtractSingleAVX2(d, a, b, c)
		return
	}
	lanewise(d, a, b, c, lo, hi, func(a, b, _ uint64) uint64 { return fromSingle(toSingle(a) - toSingle(b)) })
}

func multiplySingle(d, a, b, c *vector, lo, hi uint) {
	if wide(lo, hi) {
		multiplySingleAVX2(d, a, b, c)
		return
	}
	lanewise(d, a, b, c, lo, hi, func(a, b, _ uint64) uint64 { return fromSingle(toSingle(a) * toSingle(b)) })
}

func divideSingle(d, a, b, c *vector, lo, hi uint) {
	if wide(lo, hi) {
		divideSingleAVX2(d, a, b, c)
		return
	}
	lanewise(d, a, b, c, lo, hi, func(a, b, _ uint64) uint64 { return fromSingle(toSingle(a) / toSingle(b)) })
}

func fuseSingle(d, a, b, c *vector, lo, hi uint) {
	if wide(lo, hi) {
		fuseSingleAVX2(d, a, b, c)
		return
	}
	lanewise(d, a, b, c, lo, hi, func(a, b, c uint64) uint64 {
		x, y, z := float64(toSingle(a)), float64(toSingle(b)), float64(toSingle(c))
		sum := x*y + z
		// Rounding twice can go wrong only if the first lands on a tie of the
		// second, which has its low 28 bits clear.
		if math.Float64bits(sum)&(1<<28-1) == 0 && float64(float32(sum)) != sum {
			sum = floatMode{format: formatOf(ptx.F32)}.fusedMultiplyAdd(x, y, z)
		}
		return fromSingle(float32(sum))
	})
}

func addDouble(d, a, b, c *vector, lo, hi uint) {
	if wide(lo, hi) {
		addDoubleAVX2(d, a, b, c)
		return
	}
	lanewise(d, a, b, c, lo, hi, func(a, b, _ uint64) uint64 { return fromDouble(toDouble(a) + toDouble(b)) })
}

func subtractDouble(d, a, b, c *vector, lo, hi uint) {
	if wide(lo, hi) {
		subtractDoubleAVX2(d, a, b, c)
		return
	}
	lanewise(d, a, b, c, lo, hi, func(a, b, _ uint64) uint64 { return fromDouble(toDouble(a) - toDouble(b)) })
}

func multiplyDouble(d, a, b, c *vector, lo, hi uint) {
	if wide(lo, hi) {
		multiplyDoubleAVX2(d, a, b, c)
		return
	}
	lanewise(d, a, b, c, lo, hi, func(a, b, _ uint64) uint64 { return fromDouble(toDouble(a) * toDouble(b)) })
}

func divideDouble(d, a, b, c *vector, lo, hi uint) {
	if wide(lo, hi) {
		divideDoubleAVX2(d, a, b, c)
		return
	}
	lanewise(d, a, b, c, lo, hi, func(a, b, _ uint64) uint64 { return fromDouble(toDouble(a) / toDouble(b)) })
}

func fuseDouble(d, a, b, c *vector, lo, hi uint) {
	if wide(lo, hi) {
		fuseDoubleAVX2(d, a, b, c)
		return
	}
	lanewise(d, a, b, c, lo, hi, func(a, b, c uint64) uint64 { return fromDouble(math.FMA(toDouble(a), toDouble(b), toDouble(c))) })
}

func roundingNamed(name string) rounding {
	switch name {
	case "rz", "rzi":
		return toZero
	case "rm", "rmi":
		return toNegative
	case "rp", "rpi":
		return toPositive
	}
	return toNearest
}

// floatMode claims the modifiers that shape a result of type t.
func (c *compiler) floatMode(t ptx.Type) floatMode {
	return floatMode{format: formatOf(t), rounding: roundingNamed(c.choice("rn", "rz", "rm", "rp")),
		flush: c.flag("ftz"), clamp: c.flag("sat"), rectify: c.flag("relu"), finite: c.flag("satfinite")}
}

func (c *compiler) floatArithmetic(name string) {
	t := c.takeType(ptx.F32, ptx.F64, ptx.F16, ptx.BF16, ptx.F16x2, ptx.BF16x2, ptx.F32x2)
	signs := formatOf(t).signBit()
	if t != t.Element() {
		signs |= signs << t.Element().Bits()
	}
	if name == "copysign" {
		c.simple(perLane(func(a, b, _ uint64) uint64 { return a&signs | b&^signs }), t, t, t)
		return
	}
	m := c.floatMode(t)
	plain := m == floatMode{format: m.format}
	// basic takes the host's own arithmetic where no modifier rules it out.
	basic := func(single, double laneFunc, general realFunc, sources ...ptx.Type) {
		switch {
		case t == ptx.F32 && c.lastType() != ptx.NoType:
			c.mixedPrecision(perLane(m.scalar(t, general)), len(sources))
		case plain && t == ptx.F32:
			c.simple(single, t, sources...)
		case plain && t == ptx.F64:
			c.simple(double, t, sources...)
		default:
			c.simple(perLane(m.scalar(t, general)), t, sources...)
		}
	}
	switch name {
	case "add":
		basic(addSingle, addDouble, m.add, t, t)
	case "sub":
		basic(subtractSingle, subtractDouble, m.subtract, t, t)
	case "mul":
		basic(multiplySingle, multiplyDouble, m.multiply, t, t)
	case "fma", "mad":
		basic(fuseSingle, fuseDouble, m.fusedMultiplyAdd, t, t, t)
	case "div":
		if c.choice("approx", "full") == "approx" {
			c.simple(perLane(m.scalar(t, approximateQuotient)), t, t, t)
		} else {
			basic(divideSingle, divideDouble, m.divide, t, t)
		}
	case "min", "max":
		c.extremum(name == "max", t, m)
	case "abs":
		if plain {
			c.withConstant(and, t, ^signs)
		} else {
			c.simple(perLane(m.scalar(t, func(a, _, _ float64) float64 { return math.Abs(a) })), t, t)
		}
	case "neg":
		if plain {
			c.withConstant(xor, t, signs)
		} else {
			c.simple(perLane(m.scalar(t, func(a, _, _ float64) float64 { return -a })), t, t)
		}
	default:
		c.elementary(name, t, m)
	}
}

// mixedPrecision compiles sm_100's f32 arithmetic, in which all sources but the last are halves.
func (c *compiler) mixedPrecision(f laneFunc, count int) {
	half := c.takeType(ptx.F16, ptx.BF16)
	from := formatOf(half)
	widened := perLane(func(a, _, _ uint64) uint64 { return fromSingle(float32(from.decode(a))) })
	c.operands(1 + count)
	var sources []slot
	for i := 1; i < count; i++ {
		sources = append(sources, c.compute(widened, c.registers.temporary(), c.src(i, half)))
	}
	sources = append(sources, c.src(count, ptx.F32))
	c.compute(f, c.dst(0, ptx.F32), sources...)
}

// approximateQuotient is a×(1/b), whose reciprocal is zero where it would be subnormal.
func approximateQuotient(a, b, _ float64) float64 {
	if math.Abs(b) > 0x1p126 {
		return a * math.Copysign(0, b)
	}
	return a / b
}

// elementary compiles the functions of one argument. Those marked .approx come
// out more exact than on a GPU, and within the bounds that the ISA gives.
func (c *compiler) elementary(name string, t ptx.Type, m floatMode) {
	approximate := c.flag("approx")
	var f func(float64) float64
	switch name {
	case "sqrt":
		f = func(a float64) float64 { return m.squareRoot(a, 0, 0) }
	case "rcp":
		f = func(a float64) float64 { return m.divide(1, a, 0) }
	case "rsqrt":
		f = func(a float64) float64 { return 1 / math.Sqrt(a) }
	case "sin":
		f = math.Sin
	case "cos":
		f = math.Cos
	case "lg2":
		f = math.Log2
	case "ex2":
		f = math.Exp2
	case "tanh":
		f = math.Tanh
	}
	if !approximate && name != "sqrt" && name != "rcp" {
		c.fail("it needs .approx")
	}
	exact := m.scalar(t, func(a, _, _ float64) float64 { return f(a) })
	if t == ptx.F64 && approximate && m.flush {
		// These forms see, and set, only the upper word.
		c.simple(perLane(func(a, _, _ uint64) uint64 { return exact(a&^math.MaxUint32, 0, 0) &^ math.MaxUint32 }), t, t)
		return
	}
	c.simple(perLane(exact), t, t)
}

// extremum compiles min and max, in which -0 is less than +0 and a NaN loses unless .NaN is given.
func (c *compiler) extremum(greatest bool, t ptx.Type, m floatMode) {
	propagate, xorSign, magnitudes := c.flag("NaN"), c.flag("xorsign"), c.flag("abs")
	two := func(a, b float64) float64 {
		negative := math.Signbit(a) != math.Signbit(b)
		if magnitudes {
			a, b = math.Abs(a), math.Abs(b)
		}
		var result float64
		switch {
		case a != a && !propagate:
			result = b
		case b != b && !propagate:
			result = a
		case greatest:
			result = max(a, b)
		default:
			result = min(a, b)
		}
		if xorSign && negative {
			return -result
		}
		return result
	}
	if len(c.in.Operands) == 4 {
		c.simple(perLane(m.scalar(t, func(a, b, c float64) float64 { return two(two(a, b), c) })), t, t, t, t)
		return
	}
	c.simple(perLane(m.scalar(t, func(a, b, _ float64) float64 { return two(a, b) })), t, t, t)
}

func (c *compiler) testClass() {
	class := c.require("finite", "infinite", "number", "notanumber", "normal", "subnormal")
	t := c.takeType(ptx.F32, ptx.F64)
	f := formatOf(t)
	c.simple(perLane(func(a, _, _ uint64) uint64 {
		magnitude := a & (f.signBit() - 1)
		subnormal := magnitude != 0 && magnitude&f.infinity() == 0
		switch class {
		case "finite":
			return bit(magnitude < f.infinity())
		case "infinite":
			return bit(magnitude == f.infinity())
		case "number":
			return bit(magnitude <= f.infinity())
		case "notanumber":
			return bit(magnitude > f.infinity())
		case "normal": // the ISA counts zero as normal
			return bit(magnitude < f.infinity() && !subnormal)
		}
		return bit(subnormal)
	}), ptx.Pred, t)
}

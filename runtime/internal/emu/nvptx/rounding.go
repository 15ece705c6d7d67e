package nvptx

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/offcc/offcc/internal/format/ptx"
)

// A format is a binary floating-point format, by the widths of its fields.
type format struct{ exponent, fraction uint }

func formatOf(t ptx.Type) format {
	switch t.Element() {
	case ptx.F16:
		return format{5, 10}
	case ptx.BF16:
		return format{8, 7}
	case ptx.F32:
		return format{8, 23}
	}
	return format{11, 52}
}

func (f format) double() bool     { return f.fraction == 52 }
func (f format) bias() int        { return 1<<(f.exponent-1) - 1 }
func (f format) signBit() uint64  { return 1 << (f.exponent + f.fraction) }
func (f format) infinity() uint64 { return lowBits(f.exponent) << f.fraction }

// nan is the canonical NaN.
func (f format) nan() uint64 { return f.signBit() - 1 }

// decode is exact, since float64 holds every value of the other formats.
func (f format) decode(value uint64) float64 {
	switch f.exponent {
	case 11:
		return math.Float64frombits(value)
	case 8:
		return float64(math.Float32frombits(uint32(value) << (23 - f.fraction)))
	}
	magnitude := value & (f.signBit() - 1)
	// With the fields moved to float64's places, only the bias is wrong.
	x := math.Float64frombits(magnitude<<(52-f.fraction)) * 0x1p1008
	if magnitude == f.infinity() {
		x = math.Inf(1)
	} else if magnitude > f.infinity() {
		x = math.NaN()
	}
	if value&f.signBit() != 0 {
		return -x
	}
	return x
}

// A rounding is one of IEEE 754's directions.
type rounding uint8

const (
	toNearest rounding = iota
	toZero
	toNegative
	toPositive
)

// outwards says whether a directed rounding moves a value of this sign away from zero.
func (r rounding) outwards(negative bool) bool {
	return r == toNegative && negative || r == toPositive && !negative
}

func (r rounding) toIntegral(x float64) float64 {
	switch r {
	case toZero:
		return math.Trunc(x)
	case toNegative:
		return math.Floor(x)
	case toPositive:
		return math.Ceil(x)
	}
	return math.RoundToEven(x)
}

// round encodes ±significand × 2^exponent.
func (f format) round(r rounding, negative bool, significand uint64, exponent int) uint64 {
	sign := pick(negative, f.signBit(), 0)
	if significand == 0 {
		return sign
	}
	zeros := bits.LeadingZeros64(significand)
	significand <<= zeros
	biased := exponent + 63 - zeros + f.bias()
	dropped := 63 - f.fraction + uint(max(1-biased, 0))
	kept, rest := significand>>dropped, uint64(1) // rest is a fraction of 2^64
	if dropped <= 64 {
		rest = significand << (64 - dropped)
	}
	const half = 1 << 63
	if r == toNearest && (rest > half || rest == half && kept&1 != 0) || rest != 0 && r.outwards(negative) {
		kept++
	}
	// The leading one, and any carry out of the fraction, add to the exponent.
	magnitude := uint64(max(biased-1, 0))<<f.fraction + kept
	if magnitude >= f.infinity() {
		magnitude = f.infinity() - bit(r != toNearest && !r.outwards(negative))
	}
	return sign | magnitude
}

func (f format) encode(r rounding, x float64) uint64 {
	raw := math.Float64bits(x)
	switch {
	case f.double():
		return raw
	case x != x:
		return f.nan()
	case math.IsInf(x, 0):
		return f.infinity() | pick(x < 0, f.signBit(), 0)
	}
	biased := int(raw >> 52 & 0x7ff)
	return f.round(r, math.Signbit(x), raw&lowBits(52)|bit(biased != 0)<<52, max(biased, 1)-1075)
}

// A floatMode is a format with an instruction's modifiers.
//
// Its arithmetic gives a float64 that is the result for f64. For a narrower
// format it is close enough that rounding it again gives the right answer.
type floatMode struct {
	format
	rounding rounding
	// flush is .ftz, clamp is .sat, rectify is .relu and finite is .satfinite.
	flush, clamp, rectify, finite bool
}

func (m floatMode) flushed(value uint64) uint64 {
	if m.flush && value&m.infinity() == 0 {
		return value & m.signBit()
	}
	return value
}

func (m floatMode) input(value uint64) float64 { return m.decode(m.flushed(value)) }

func (m floatMode) output(x float64) uint64 {
	switch {
	case m.clamp && !(x > 0), m.rectify && x <= 0:
		x = 0
	case m.clamp:
		x = min(x, 1)
	}
	value := m.encode(m.rounding, x)
	if m.finite && value&^m.signBit() == m.infinity() {
		value--
	}
	return m.flushed(value)
}

// A realFunc computes one lane of a floating-point instruction.
type realFunc func(a, b, c float64) float64

// scalar applies f to the bits of values of type t, which may be packed.
func (m floatMode) scalar(t ptx.Type, f realFunc) scalarFunc {
	one := func(a, b, c uint64) uint64 { return m.output(f(m.input(a), m.input(b), m.input(c))) }
	if t != t.Element() {
		return perHalf(t.Element().Bits(), one)
	}
	return one
}

func isFinite(x float64) bool { return x-x == 0 }

func sign(x float64) int { return int(bit(x > 0)) - int(bit(x < 0)) }

// exactSign gives the sign of a×b + c + d.
func exactSign(a, b, c, d float64) int {
	const precision = 4400 // from the largest product down to the last bit of the smallest
	sum := new(big.Float).SetPrec(precision).Mul(big.NewFloat(a), big.NewFloat(b))
	return sum.Add(sum, big.NewFloat(c)).Add(sum, big.NewFloat(d)).Sign()
}

// directed turns the nearest float64 to a finite result into the mode's choice.
// excess gives the sign of the result less that float.
func (m floatMode) directed(nearest float64, excess func() int) float64 {
	if !m.double() || m.rounding == toNearest {
		return nearest
	}
	side := -sign(nearest)
	if isFinite(nearest) {
		side = excess()
	}
	if side > 0 && m.rounding == toPositive || side < 0 && m.rounding == toNegative ||
		side != 0 && side == -sign(nearest) && m.rounding == toZero {
		return math.Nextafter(nearest, math.Inf(side))
	}
	return nearest
}

func (m floatMode) fusedMultiplyAdd(a, b, c float64) float64 {
	sum := math.FMA(a, b, c)
	if !isFinite(a) || !isFinite(b) || !isFinite(c) {
		return sum
	}
	if sum == 0 && m.rounding == toNegative && exactSign(a, b, c, 0) == 0 {
		return -math.FMA(-a, b, -c) // terms that cancel give -0 in this direction alone
	}
	if m.double() {
		return m.directed(sum, func() int { return exactSign(a, b, c, -sum) })
	}
	// The product is exact, so Knuth's two-sum gives the error. Rounding to odd
	// keeps a trace of it for the second rounding.
	product := float64(a * b)
	part := sum - product
	if lost := (product - (sum - part)) + (c - part); lost != 0 && math.Float64bits(sum)&1 == 0 {
		return math.Nextafter(sum, math.Inf(sign(lost)))
	}
	return sum
}

func (m floatMode) add(a, b, _ float64) float64 { return m.fusedMultiplyAdd(a, 1, b) }

func (m floatMode) subtract(a, b, _ float64) float64 { return m.fusedMultiplyAdd(b, -1, a) }

func (m floatMode) multiply(a, b, _ float64) float64 {
	return m.fusedMultiplyAdd(a, b, math.Copysign(0, a*b))
}

// A quotient or a root of 24-bit numbers is exact, or too far from any such
// number for float64 to blur, so the narrow formats need no care.

func (m floatMode) divide(a, b, _ float64) float64 {
	quotient := a / b
	if !isFinite(a) || !isFinite(b) || b == 0 {
		return quotient
	}
	return m.directed(quotient, func() int { return exactSign(-quotient, b, a, 0) * sign(b) })
}

func (m floatMode) squareRoot(a, _, _ float64) float64 {
	root := math.Sqrt(a)
	if !isFinite(root) {
		return root
	}
	return m.directed(root, func() int { return exactSign(-root, root, a, 0) })
}

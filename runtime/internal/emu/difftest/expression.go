package difftest

import (
	"fmt"
	"math"
)

// A scalar is one of the prelude's types.
type scalar struct {
	name          string
	bits          int
	signed, float bool
}

var (
	i8, u8     = &scalar{"i8", 8, true, false}, &scalar{"u8", 8, false, false}
	i16, u16   = &scalar{"i16", 16, true, false}, &scalar{"u16", 16, false, false}
	i32, u32   = &scalar{"i32", 32, true, false}, &scalar{"u32", 32, false, false}
	i64, u64   = &scalar{"i64", 64, true, false}, &scalar{"u64", 64, false, false}
	i128, u128 = &scalar{"i128", 128, true, false}, &scalar{"u128", 128, false, false}
	f16        = &scalar{"f16", 16, true, true}
	f32, f64   = &scalar{"f32", 32, true, true}, &scalar{"f64", 64, true, true}
)

func (g *generator) plainInteger() *scalar {
	return oneOf(g, i8, u8, i16, u16, i32, u32, i32, u32, i64, u64)
}

func (g *generator) anyType() *scalar {
	switch n := g.IntN(100); {
	case n < 4:
		return oneOf(g, i128, u128)
	case n < 38:
		return oneOf(g, f16, f32, f32, f32, f64, f64)
	}
	return g.plainInteger()
}

// wrapping names a type in which t's arithmetic can't overflow.
func (t *scalar) wrapping() string { return fmt.Sprint("u", max(t.bits, 32)) }

// toWord gives 64 bits that depend on all of a value.
func toWord(t *scalar, x string) string {
	switch {
	case t.float:
		return fmt.Sprintf("BITS(u%d, %s, QUIET(%[2]s, %s))", t.bits, t.name, x)
	case t.bits == 128:
		return fmt.Sprintf("({ u128 w_ = %s; (u64)w_ + 3 * (u64)(w_ >> 64); })", x)
	}
	return fmt.Sprintf("(u64)%s", x)
}

func (g *generator) fromWord(t *scalar, word string) string {
	switch {
	case t.float && g.chance(50):
		return fmt.Sprintf("QUIET(%s, BITS(%[1]s, u%d, %s))", t.name, t.bits, word)
	case t.float:
		return fmt.Sprintf("(%s)((i16)%s * 0.0137)", t.name, word)
	case t.bits == 128:
		return fmt.Sprintf("(%s)((u128)(i64)%s * %#xUL)", t.name, word, g.word())
	}
	return fmt.Sprintf("(%s)%s", t.name, word)
}

func (g *generator) literal(t *scalar) string {
	if t.float {
		return fmt.Sprintf("(%s)%x", t.name, oneOf(g, 0, 1, -1, 0.5, 2, -4, 10, g.NormFloat64(), math.Ldexp(g.NormFloat64(), g.IntN(20)-10)))
	}
	return fmt.Sprintf("(%s)%#xUL", t.name, oneOf(g, uint64(g.IntN(40)), g.word()))
}

// index gives a u32 below limit.
func (g *generator) index(limit int) string {
	if g.chance(15) {
		return fmt.Sprint(g.IntN(limit), "U")
	}
	return fmt.Sprintf("(u32)%s %% %d", g.leaf(g.plainInteger()), limit)
}

// leaf gives a variable or an input, converted to t.
func (g *generator) leaf(t *scalar) string {
	var v variable
	for range 4 { // prefer one that needs no conversion
		if v = oneOf(g, g.variables...); v.scalar == t {
			break
		}
	}
	if g.uniform && !v.uniform || g.chance(8) {
		return g.fromWord(t, fmt.Sprintf("all[%d]", g.IntN(Inputs)))
	}
	return convert(t, v.scalar, v.name)
}

func convert(to, from *scalar, x string) string {
	// LLVM has no conversion between floats and 128-bit integers for NVPTX.
	if from.float && to.bits == 128 || to.float && from.bits == 128 {
		return convert(to, i64, convert(i64, from, x))
	}
	if from.float && !to.float {
		bound := math.Ldexp(1, to.bits)
		low := -1.0
		if to.signed {
			bound /= 2
			low = -bound
		}
		// Every f16 is also an f32, which can hold the bounds.
		return fmt.Sprintf("TRUNCATE(%s, f%d, %xf, %xf, %s)", to.name, max(from.bits, 32), low, bound, x)
	}
	return fmt.Sprintf("(%s)%s", to.name, x)
}

// expression gives a value of type t, which needs no brackets after a cast.
func (g *generator) expression(t *scalar, depth int) string {
	if depth == 0 {
		if g.chance(20) {
			return g.literal(t)
		}
		return g.leaf(t)
	}
	depth--
	switch g.IntN(16) {
	case 0:
		return g.leaf(t)
	case 1, 2:
		from := g.anyType()
		return convert(t, from, g.expression(from, depth))
	case 3:
		return fmt.Sprintf("(%s)(%s ? %s : %s)", t.name, g.condition(depth), g.expression(t, depth), g.expression(t, 0))
	case 4, 5:
		return g.load(t)
	case 6:
		from := g.anyType()
		return g.fromWord(t, "("+toWord(from, g.expression(from, depth))+")")
	}
	a, b := g.expression(t, depth), g.expression(t, g.IntN(depth+1))
	if t.float {
		return fmt.Sprintf("(%s)(%s)", t.name, g.floatOperation(t, a, b))
	}
	return fmt.Sprintf("(%s)(%s)", t.name, g.integerOperation(t, a, b))
}

func (g *generator) load(t *scalar) string {
	a := g.arrays[0]
	if !g.uniform {
		switch g.IntN(3) {
		case 0:
			place, from := g.scratch()
			return convert(t, from, place)
		case 1:
			place, from := g.field()
			return convert(t, from, place)
		}
		a = oneOf(g, g.arrays...)
	}
	return convert(t, a.scalar, fmt.Sprintf("%s[%s]", a.name, g.index(a.length)))
}

func (g *generator) condition(depth int) string {
	if depth > 0 && g.chance(25) {
		return fmt.Sprintf("(%s %s %s%s)", g.condition(depth-1), oneOf(g, "&&", "||", "&", "|", "^"), oneOf(g, "", "!"), g.condition(depth-1))
	}
	t := g.anyType()
	a := g.expression(t, min(depth, 1))
	switch {
	case !g.chance(25):
		return fmt.Sprintf("(%s %s %s)", a, oneOf(g, "<", "<=", ">", ">=", "<", ">", "==", "!="), g.expression(t, 0))
	case t.float:
		return fmt.Sprintf("(__builtin_%s(%s) != 0)", oneOf(g, "isnan", "isinf", "isfinite", "isnormal"), a)
	}
	return fmt.Sprintf("((%s >> %d & 1) != 0)", a, g.IntN(t.bits))
}

func (g *generator) integerOperation(t *scalar, a, b string) string {
	wide, unsigned := t.wrapping(), fmt.Sprint("u", t.bits)
	switch kind := g.IntN(20); {
	case kind < 6:
		return fmt.Sprintf("(%s)%s %s (%[1]s)%[4]s", wide, a, oneOf(g, "+", "-", "*"), b)
	case kind < 9:
		return fmt.Sprintf("%s %s %s%s", a, oneOf(g, "&", "|", "^"), oneOf(g, "", "", "~"), b)
	case kind == 9:
		return fmt.Sprintf("(%s)%s << (%s & %d)", wide, a, b, t.bits-1)
	case kind == 10:
		return fmt.Sprintf("%s >> (%s & %d)", a, b, t.bits-1)
	case kind == 11:
		return fmt.Sprintf("%s >> %d & %#xUL", a, g.IntN(t.bits), uint64(1)<<(1+g.IntN(min(t.bits, 63)))-1)
	case kind < 14:
		return fmt.Sprintf("DIVIDE(%s, %s, %s, %s)", t.name, oneOf(g, "/", "%"), a, b)
	case kind == 14 || t.bits == 128:
		return fmt.Sprintf("CHOOSE(%s, %s, %s, %s)", t.name, oneOf(g, "<", ">"), a, b)
	case kind == 15:
		double := fmt.Sprint(t.name[:1], 2*t.bits)
		return fmt.Sprintf("(%s)%s * (%[1]s)%[3]s >> %d", double, a, b, t.bits)
	case kind == 16 && t.bits == 64:
		return fmt.Sprintf("BITS(u64, %s, BITS(%[1]s, u64, %s) %s BITS(%[1]s, u64, %[4]s))",
			oneOf(g, "u8x8", "u16x4", "u32x2"), a, oneOf(g, "+", "-", "*"), b)
	}
	switch g.IntN(7) {
	case 0:
		return fmt.Sprintf("__builtin_rotate%s%d(%s, %s)", oneOf(g, "left", "right"), t.bits, a, b)
	case 1:
		return fmt.Sprintf("__builtin_%sg((%s)%s, %d)", oneOf(g, "clz", "ctz"), unsigned, a, t.bits)
	case 2:
		return fmt.Sprintf("__builtin_popcountg((%s)%s)", unsigned, a)
	case 3:
		return fmt.Sprintf("__builtin_bitreverse%d(%s)", t.bits, a)
	case 4:
		return fmt.Sprintf("__builtin_bswap%d(%s)", max(t.bits, 16), a)
	case 5:
		return fmt.Sprintf("__builtin_elementwise_%s_sat(%s, %s)", oneOf(g, "add", "sub"), convert(t, t, a), convert(t, t, b))
	}
	return fmt.Sprintf("OVERFLOWS(%s, %s, %s, %s)", t.name, oneOf(g, "add", "sub", "mul"), a, b)
}

func (g *generator) floatOperation(t *scalar, a, b string) string {
	// Functions of f16 go through f32, which rounds them no differently.
	suffix := "f"
	if t == f64 {
		suffix = ""
	}
	switch kind := g.IntN(16); {
	case kind < 9:
		return fmt.Sprintf("%s %s %s", a, oneOf(g, "+", "-", "*", "+", "*", "/"), b)
	case kind == 9:
		return "-" + a
	case kind == 10 && t != f16:
		return fmt.Sprintf("__builtin_fma%s(%s, %s, %s)", suffix, a, b, g.expression(t, 0))
	case kind == 11:
		return fmt.Sprintf("__builtin_%s%s(%s, %s) + 0", oneOf(g, "fmin", "fmax"), suffix, a, b)
	case kind == 12:
		return fmt.Sprintf("__builtin_copysign%s(%s, QUIET(%s, %s))", suffix, a, t.name, b)
	case kind == 13:
		return fmt.Sprintf("__builtin_sqrt%s(__builtin_fabs%[1]s(%s))", suffix, a)
	}
	return fmt.Sprintf("__builtin_%s%s(%s)", oneOf(g, "floor", "ceil", "trunc", "rint", "round", "fabs"), suffix, a)
}

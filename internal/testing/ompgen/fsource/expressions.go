package fsource

import (
	"cmp"
	"fmt"
	"math/bits"
	"strings"

	"github.com/offcc/offcc/internal/testing/ompgen/program"
)

// A value is an integer(8) expression whose low 32 bits are those of an Expr. It needs no parentheses as an operand.
type value struct {
	text string
	// bits bounds its magnitude, and exact says that it is not negative and has no more than those 32.
	bits  int
	exact bool
	// array marks one that has an element for each index of an Elementwise.
	array bool
}

const (
	wordBits = 32
	// mostBits leaves room to add a little.
	mostBits = 61
)

func literal(n program.Number) value {
	return value{text: fmt.Sprint(n, "_8"), bits: bits.Len32(uint32(n)), exact: true}
}

func (v value) masked() value {
	if v.exact {
		return v
	}
	return value{"iand(" + v.bare() + ", word)", wordBits, true, v.array}
}

// bare gives the text with no parentheses around it.
func (v value) bare() string {
	if strings.HasPrefix(v.text, "(") {
		return v.text[1 : len(v.text)-1]
	}
	return v.text
}

func loaded(elem program.Scalar, place string) value {
	switch elem {
	case program.I64, program.Wide:
		// No sum has more terms than this allows.
		return value{text: place, bits: 52}
	case program.Logical:
		return value{text: "merge(1_8, 0_8, " + place + ")", bits: 1, exact: true}
	case program.C32, program.C64:
		place = fmt.Sprintf("aimag(%s) - real(%[1]s)", place)
	}
	return value{text: "int(" + place + ", 8)", bits: wordBits, exact: elem.Float()}
}

func narrowed(to program.Scalar, v value) string {
	switch to {
	case program.Wide:
		return v.masked().text
	case program.Logical:
		return "btest(" + v.bare() + ", 0)"
	case program.F32, program.F64:
		return fmt.Sprintf("real(iand(%s, 63_8), %d)", v.bare(), to.Size())
	case program.C32, program.C64:
		return fmt.Sprintf("real(iand(%s, 63_8), %d) * (1, 2)", v.bare(), 4*(1+to-program.C32))
	}
	half := 1 << (8*min(to.Size(), 2) - 1)
	if v.exact && 1<<v.bits <= half {
		return fmt.Sprintf("int(%s, %d)", v.bare(), to.Size())
	}
	return fmt.Sprintf("int(iand(%s + %d, %d_8) - %[2]d, %[4]d)", v.bare(), half, 2*half-1, to.Size())
}

var operators = map[program.Op]string{
	program.Add: "+", program.Sub: "-", program.Mul: "*", program.Div: "/", program.And: "iand", program.Or: "ior", program.Xor: "ieor",
	program.Min: "min", program.Max: "max", program.Rem: "mod", program.Shr: "shiftr",
}

var logicalOperators = map[program.Op]string{program.And: ".and.", program.Or: ".or.", program.Xor: ".neqv."}

// operation applies an operator or an intrinsic.
func operation(operator string, x, y value) value {
	if operator[0] >= 'a' {
		return value{text: fmt.Sprintf("%s(%s, %s)", operator, x.bare(), y.bare()), array: x.array || y.array}
	}
	return value{text: fmt.Sprintf("(%s %s %s)", x.text, operator, y.text), array: x.array || y.array}
}

// binary masks an operand only where its high bits would matter, or overflow.
func binary(op program.Op, x, y value) value {
	size := func() int {
		switch op {
		case program.Add, program.Sub:
			return max(x.bits, y.bits) + 1
		case program.Mul:
			return x.bits + y.bits
		}
		return max(x.bits, y.bits)
	}
	if op > program.Sub || size() > mostBits {
		x, y = x.masked(), y.masked()
	}
	result := operation(operators[op], x, y)
	if result.bits = size(); op == program.Rem {
		result.bits = y.bits
	}
	result.exact = x.exact && y.exact && op != program.Sub && result.bits <= wordBits
	return result
}

// counterBits is enough for the index of any loop.
const counterBits = 12

var totals = map[program.Op]string{program.Add: "sum", program.Xor: "iparity", program.Min: "minval", program.Max: "maxval"}

func (w *writer) expr(e program.Expr) value {
	switch e := e.(type) {
	case program.Number:
		return literal(e)
	case program.Place:
		return w.load(e)
	case program.Binary:
		return binary(e.Op, w.expr(e.X), w.expr(e.Y))
	case program.Query:
		if e == program.OnDevice {
			return loaded(program.Logical, ".not. omp_is_initial_device()")
		}
		name := [...]string{"thread_num", "num_threads", "team_num", "num_teams"}[e]
		return value{text: "int(omp_get_" + name + "(), 8)", bits: counterBits, exact: true}
	case program.Apply:
		return value{text: w.define(e.Func) + "(" + w.expr(e.Arg).masked().bare() + ")", bits: wordBits, exact: true}
	case program.Print:
		return value{text: "printed(" + w.expr(e.Value).masked().bare() + ")", bits: wordBits, exact: true}
	case program.Total:
		elements := w.field(e.Place.Var, e.Place.Field)
		if e.Count < e.Place.Var.Type.Fields[e.Place.Field].Len {
			elements = w.run(e.Place.Var, e.Place.Field, w.expr(e.Place.Index), program.Size{Value: e.Count}, program.Size{})
		}
		return value{text: totals[e.Op] + "(" + loaded(e.Place.Elem(), elements).masked().text + ")", bits: wordBits + counterBits}
	}
	panic(fmt.Sprintf("an expression is a %T", e))
}

func (w *writer) load(p program.Place) value {
	if w.sweep != nil && p.Var == w.sweep.Index {
		return value{fmt.Sprintf("[(int(%s, 8), %[1]s = 0, %d)]", local(p.Var), w.sweep.Count-1), counterBits, true, true}
	}
	place, array := w.designator(p)
	v := loaded(p.Elem(), place)
	if v.array = array; p.Var.Home == program.Constant && p.Elem() == program.Wide {
		v.bits, v.exact = wordBits, true
	} else if p.Var.Home == program.Constant {
		v.bits, v.exact = counterBits, true
	}
	return v
}

func (w *writer) condition(e program.Expr) string { return w.expr(e).masked().bare() + " /= 0" }

// field gives a number, or a whole array.
func (w *writer) field(v *program.Var, field int) string {
	if hasComponents(v.Type) {
		return fmt.Sprintf("%s%%f%d", w.spell(v).name, field)
	}
	return w.spell(v).name
}

func (w *writer) lower(v *program.Var, field int) int {
	if hasComponents(v.Type) {
		return w.lowerBound(v.Type.ID + field)
	}
	return w.spell(v).lower
}

// plus adds a number to a subscript.
func plus(text string, n int) string {
	var known int
	if _, err := fmt.Sscanf(text+";", "%d_8;", &known); err == nil {
		return fmt.Sprint(known + n)
	}
	if n == 0 {
		return text
	}
	return strings.Replace(fmt.Sprintf("%s + %d", text, n), "+ -", "- ", 1)
}

// along puts a subscript in the one dimension of a ranged array that is longer than 1.
func (w *writer) along(v *program.Var, field int, subscript string) string {
	switch extents := w.extents(v); {
	case len(extents) < 2:
	case extents[0] == 1:
		subscript = fmt.Sprintf("%d, %s", w.lower(v, field), subscript)
	default:
		subscript = fmt.Sprintf("%s, %d", subscript, w.lower(v, field))
	}
	return w.field(v, field) + "(" + subscript + ")"
}

// run gives a section. A stride of 0 stands for none.
func (w *writer) run(v *program.Var, field int, first value, count, stride program.Size) string {
	start, lower, step := first.masked().bare(), w.lower(v, field), ""
	end := plus(start, lower+(count.Value-1)*cmp.Or(stride.Value, 1))
	if count.Plus != nil {
		end += " + " + local(count.Plus)
	}
	if stride.Value != 0 {
		step = ":" + w.size(stride)
	}
	return w.along(v, field, plus(start, lower)+":"+end+step)
}

func (w *writer) place(p program.Place) string {
	text, _ := w.designator(p)
	return text
}

// designator gives a place, and says whether it is a section, as it may be in an array assignment.
func (w *writer) designator(p program.Place) (text string, array bool) {
	if p.Index == nil {
		return w.field(p.Var, p.Field), false
	}
	if w.sweep != nil {
		counter, count := program.Place{Var: w.sweep.Index}, program.Size{Value: w.sweep.Count}
		switch b, _ := p.Index.(program.Binary); {
		case p.Index == counter && count.Value == p.Var.Type.Fields[p.Field].Len && len(w.extents(p.Var)) < 2:
			// An allocatable keeps its bounds, since the shapes agree.
			return w.field(p.Var, p.Field), true
		case p.Index == counter:
			return w.run(p.Var, p.Field, literal(0), count, program.Size{}), true
		case b.Y == counter && b.Op == program.Add:
			return w.run(p.Var, p.Field, w.expr(b.X), count, program.Size{}), true
		case b.Y == counter && b.Op == program.Sub:
			return w.run(p.Var, p.Field, w.expr(b.X), count, program.Size{Value: -1}), true
		}
	}
	index, lower, extents := w.expr(p.Index).masked(), w.lower(p.Var, p.Field), w.extents(p.Var)
	if len(extents) < 2 || min(extents[0], extents[1]) == 1 {
		return w.along(p.Var, p.Field, plus(index.bare(), lower)), index.array
	}
	rows := literal(program.Number(extents[0]))
	return fmt.Sprintf("%s(%s, %s)", w.field(p.Var, p.Field),
		plus(binary(program.Rem, index, rows).bare(), lower), plus(binary(program.Div, index, rows).bare(), lower)), false
}

func (w *writer) size(s program.Size) string {
	if s.Plus == nil {
		return fmt.Sprint(s.Value)
	}
	return fmt.Sprintf("%d + %s", s.Value, local(s.Plus))
}

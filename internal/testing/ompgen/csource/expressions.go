package csource

import (
	"fmt"
	"maps"
	"strings"

	"github.com/offcc/offcc/internal/testing/ompgen/program"
)

// A writer writes one scope of a function.
type writer struct {
	*unit
	text      *strings.Builder
	depth     int
	spellings map[*program.Var]spelling
}

// A spelling is how a scope reaches a variable: by its name, or through a pointer to it or to its first element.
type spelling struct {
	name    string
	pointer bool
	// private marks a global of which a clause has made a copy, which no other function sees.
	private bool
}

func (w *writer) line(format string, args ...any) {
	if format[0] != '#' {
		w.text.WriteString(strings.Repeat("  ", w.depth))
	}
	fmt.Fprintf(w.text, format+"\n", args...)
}

func (w *writer) inner() *writer {
	return &writer{w.unit, w.text, w.depth + 1, maps.Clone(w.spellings)}
}

func local(v *program.Var) string { return fmt.Sprint("v", v.ID) }

// declared gives a variable its plain name from here on.
func (w *writer) declared(v *program.Var) string {
	w.spellings[v] = spelling{name: local(v)}
	return local(v)
}

func (w *writer) spell(v *program.Var) spelling {
	if s, ok := w.spellings[v]; ok {
		return s
	}
	name := w.global("g", v.ID)
	return spelling{name: w.once(name, func() string {
		return fmt.Sprintf("#pragma omp declare target\n%s;\n#pragma omp end declare target\n", w.declarator(v.Type, name))
	})}
}

func (w *writer) address(v *program.Var) string {
	s := w.spell(v)
	if s.pointer || isArray(v.Type) {
		return s.name
	}
	return "&" + s.name
}

// object gives a variable that is no array.
func (w *writer) object(v *program.Var) string {
	if s := w.spell(v); s.pointer {
		return s.name + "[0]"
	}
	return w.spell(v).name
}

// field gives a number, or an array.
func (w *writer) field(v *program.Var, field int) string {
	switch s := w.spell(v); {
	case isArray(v.Type):
		return s.name
	case v.Type.Form == program.Bare:
		return w.object(v)
	case s.pointer:
		return fmt.Sprintf("%s->f%d", s.name, field)
	default:
		return fmt.Sprintf("%s.f%d", s.name, field)
	}
}

func (w *writer) place(p program.Place) string {
	if p.Index == nil {
		return w.field(p.Var, p.Field)
	}
	return fmt.Sprintf("%s[%s]", w.field(p.Var, p.Field), w.bare(p.Index))
}

var operators = map[program.Op]string{
	program.Add: "+", program.Mul: "*", program.And: "&", program.Or: "|", program.Xor: "^", program.Min: "min", program.Max: "max",
	program.Sub: "-", program.Div: "/", program.Rem: "%", program.Shr: ">>", program.Equal: "==",
}

// bare gives an expression with no parentheses around it.
func (w *writer) bare(e program.Expr) string {
	if b, ok := e.(program.Binary); ok {
		return fmt.Sprintf("%s %s %s", w.expr(b.X), operators[b.Op], w.expr(b.Y))
	}
	return w.expr(e)
}

func (w *writer) expr(e program.Expr) string {
	switch e := e.(type) {
	case program.Number:
		return fmt.Sprintf("%du", e)
	case program.Place:
		switch e.Elem() {
		case program.U32:
			return w.place(e)
		case program.U64:
			return "FOLD(" + w.place(e) + ")"
		}
		return "(u32)" + w.place(e)
	case program.Query:
		return "(u32)" + [...]string{"omp_get_thread_num()", "omp_get_num_threads()", "omp_get_team_num()", "omp_get_num_teams()", "!omp_is_initial_device()"}[e]
	case program.Apply:
		return fmt.Sprintf("%s(%s)", w.define(e.Func), w.bare(e.Arg))
	case program.Print:
		return fmt.Sprintf(`(u32)printf("%%u\n", %s)`, w.bare(e.Value))
	}
	return "(" + w.bare(e) + ")"
}

func narrowed(to program.Scalar, value string) string {
	switch to {
	case program.U32:
		return value
	case program.U64:
		return fmt.Sprintf("%s * %#xul", value, program.Spread)
	case program.I32, program.I64:
		return fmt.Sprintf("(%s)(i16)%s", scalarName(to), value)
	case program.F32, program.F64:
		return fmt.Sprintf("(%s)(%s & 63)", scalarName(to), value)
	}
	return fmt.Sprintf("(%s)%s", scalarName(to), value)
}

func (w *writer) size(s program.Size) string {
	if s.Plus == nil {
		return fmt.Sprint(s.Value)
	}
	return fmt.Sprintf("%d + %s", s.Value, w.spell(s.Plus).name)
}

func (w *writer) loop(l program.Loop) string {
	index, compare, end := w.declared(l.Index), "<", program.Size{Value: l.First + l.Count.Value*l.Step, Plus: l.Count.Plus}
	if l.Step < 0 {
		compare = ">"
	}
	if l.Inclusive {
		compare, end.Value = compare+"=", end.Value-l.Step
	}
	step := fmt.Sprintf(" += %d", l.Step)
	switch {
	case l.Step == 1:
		step = "++"
	case l.Step < 0:
		step = fmt.Sprintf(" -= %d", -l.Step)
	}
	return fmt.Sprintf("for (%s %s = %d; %[2]s %[4]s %s; %[2]s%[6]s)", w.typeName(l.Index.Type), index, l.First, compare, w.size(end), step)
}

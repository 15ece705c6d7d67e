package fsource

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/testing/ompgen/program"
)

// A writer writes one scope of a procedure.
type writer struct {
	*module
	// declarations are the procedure's.
	declarations *[]string
	text         *strings.Builder
	depth        int
	onHost       bool
	spellings    map[*program.Var]spelling
	// owners has the private lists of the constructs around the scope that have data of their own, the outermost first.
	owners []*[]string
	// ends has the lines that close the scope, the last first.
	ends []string
	// sweep is the array assignment that is being written, if any.
	sweep *program.Elementwise
}

func (w *writer) line(format string, args ...any) {
	fmt.Fprintf(w.text, strings.Repeat("  ", w.depth)+format+"\n", args...)
}

func (w *writer) atEnd(line string) { w.ends = append(w.ends, line) }

// nested writes an inner scope. A BLOCK lasts to its end, since a construct whose body starts with one ends with it.
func (w *writer) nested(body func(*writer)) {
	inner := *w
	inner.depth, inner.spellings, inner.ends = w.depth+1, maps.Clone(w.spellings), nil
	body(&inner)
	for _, line := range slices.Backward(inner.ends) {
		inner.line("%s", line)
	}
}

func (w *writer) scope(b program.Block) { w.nested(func(w *writer) { w.block(b) }) }

func (w *writer) block(b program.Block) {
	for _, s := range b {
		w.statement(s)
	}
}

func (w *writer) statement(s program.Stmt) {
	switch s := s.(type) {
	case *program.Declare:
		if w.declare(s.Var); s.Value != nil {
			w.statement(&program.Assign{Place: program.Place{Var: s.Var}, Value: s.Value})
		}
	case *program.Fill:
		w.fill(s)
	case *program.Show:
		for i, f := range s.Var.Type.Fields {
			numbers := w.field(s.Var, i)
			if f.Len == 0 {
				numbers = "[" + numbers + "]"
			}
			w.line("call show_%s(%s, %d, %d)", w.helpers(f.Elem), numbers, f.Count(), s.Var.ID)
		}
	case *program.Assign:
		w.line("%s = %s", w.place(s.Place), narrowed(s.Place.Elem(), w.expr(s.Value)))
	case *program.Elementwise:
		w.elementwise(s)
	case *program.Update:
		w.update(s)
	case *program.If:
		w.line("if (%s) then", w.condition(s.Cond))
		if w.scope(s.Then); len(s.Else) > 0 {
			w.line("else")
			w.scope(s.Else)
		}
		w.line("end if")
	case *program.Serial:
		w.declare(s.Loop.Index)
		w.loops([]program.Loop{s.Loop}, s.Body)
	case *program.Call:
		w.call(s)
	case *program.Alias:
		w.alias(s)
	case *program.Exchange:
		w.exchange(s)
	case *program.WithLocks:
		w.declare(s.Var)
		w.eachLock(s.Var, "init")
		w.block(s.Body)
		w.eachLock(s.Var, "destroy")
	case *program.Critical:
		name := []string{"", " (one)", " (other)"}[s.Name]
		w.line("!$omp critical%s", name)
		w.scope(s.Body)
		w.line("!$omp end critical%s", name)
	case *program.Locked:
		library, kind, lock := []string{"omp_", ""}[s.Style], lockName(s.Lock.Var.Type), w.place(s.Lock)
		w.line("call %sset_%s(%s)", library, kind, lock)
		w.block(s.Body)
		w.line("call %sunset_%s(%s)", library, kind, lock)
	case *program.Barrier:
		w.line("!$omp barrier")
	case *program.Motion:
		w.motion(s)
	case *program.Construct:
		w.construct(s)
	}
}

// helpers asks the unit for the procedures that fill and show a type of array, and gives the end of their names.
func (m *module) helpers(elem program.Scalar) string {
	if !slices.Contains(*m.elems, elem) {
		*m.elems = append(*m.elems, elem)
	}
	return scalars[elem].suffix
}

func (w *writer) fill(s *program.Fill) {
	for i, f := range s.Var.Type.Fields {
		if seed := s.Seed + uint32(i); f.Len == 0 {
			w.line("%s = %s", w.field(s.Var, i), narrowed(f.Elem, literal(program.Number(seed*program.FillFactor>>8))))
		} else {
			w.line("call fill_%s(%s, %d, %d)", w.helpers(f.Elem), w.field(s.Var, i), f.Len, seed)
		}
	}
}

// loops writes a nest whose indices are declared.
func (w *writer) loops(nest []program.Loop, body program.Block) {
	l, step := nest[0], ""
	if l.Step != 1 {
		step = fmt.Sprint(", ", l.Step)
	}
	last := program.Size{Value: l.First + (l.Count.Value-1)*l.Step, Plus: l.Count.Plus}
	if !l.Inclusive && l.Count.Value > 0 {
		// The limit need not be a value that the index takes.
		last.Value += l.Step - l.Step/max(l.Step, -l.Step)
	}
	w.line("do %s = %d, %s%s", local(l.Index), l.First, w.size(last), step)
	if len(nest) > 1 {
		w.nested(func(w *writer) { w.loops(nest[1:], body) })
	} else {
		w.scope(body)
	}
	w.line("end do")
}

func (w *writer) elementwise(e *program.Elementwise) {
	index := spelling{name: local(e.Index)}
	// In FORALL and in an array constructor, the index is the statement's own, and takes only its type from the procedure.
	w.spellings[e.Index] = index
	w.introduce(index.name, w.declaration(e.Index, index, ""), false, len(w.owners))
	w.sweep = e
	if e.Mask != nil && !w.expr(e.Mask).array || w.choice("forall", e.Index.ID, 4) == 0 {
		w.sweep = nil
	}
	start := ""
	switch {
	case w.sweep == nil && e.Mask == nil:
		start = fmt.Sprintf("forall (%s = 0:%d) ", index.name, e.Count-1)
	case w.sweep == nil:
		start = fmt.Sprintf("forall (%s = 0:%d, %s) ", index.name, e.Count-1, w.condition(e.Mask))
	case e.Mask != nil:
		start = "where (" + w.condition(e.Mask) + ") "
	}
	w.line("%s%s = %s", start, w.place(e.Place), narrowed(e.Place.Elem(), w.expr(e.Value)))
	w.sweep = nil
}

func operator(op program.Op, elem program.Scalar) string {
	if elem == program.Logical {
		return logicalOperators[op]
	}
	return operators[op]
}

var relations = map[program.Op]string{program.Min: ">", program.Max: "<"}

func (w *writer) update(u *program.Update) {
	place, operand := w.place(u.Place), narrowed(u.Place.Elem(), w.expr(u.Value))
	order := map[program.Ordering]string{program.SeqCst: " seq_cst"}[u.Atomic]
	if relation, compares := relations[u.Op]; compares && u.Atomic != program.NotAtomic && w.choice("compare", u.Place.Var.ID, 2) == 0 {
		id := w.fresh()
		name := fmt.Sprint("e", id)
		w.introduce(name, scalars[u.Place.Elem()].name+" :: "+name, w.inBlock(id), 0)
		w.line("%s = %s", name, operand)
		w.line("!$omp atomic compare%s", order)
		w.line("if (%s %s %s) %[1]s = %[3]s", place, relation, name)
		return
	}
	if u.Capture != nil {
		w.line("!$omp atomic capture%s", order)
		w.line("%s = %s", w.spell(u.Capture).name, place)
		defer w.line("!$omp end atomic")
	} else if u.Atomic != program.NotAtomic {
		w.line("!$omp atomic%s", order)
	}
	w.line("%s = %s", place, operation(operator(u.Op, u.Place.Elem()), value{text: place}, value{text: operand}).bare())
}

func lockName(t *program.Type) string {
	if t.Form == program.NestLocks {
		return "nest_lock"
	}
	return "lock"
}

func (w *writer) eachLock(v *program.Var, action string) {
	id := w.fresh()
	index := fmt.Sprint("k", id)
	w.introduce(index, "integer :: "+index, w.inBlock(id), 0)
	w.line("do %s = lbound(%s, 1), ubound(%[2]s, 1)", index, local(v))
	w.line("  call omp_%s_%s(%s(%s))", action, lockName(v.Type), local(v), index)
	w.line("end do")
}

package fsource

import (
	"fmt"
	"strings"

	"github.com/offcc/offcc/internal/testing/ompgen/program"
)

func (w *writer) define(f *program.Func) string {
	name := fmt.Sprint("f", f.ID)
	return w.once(name, func() {
		w.procedure(fmt.Sprintf("function %s(%s) result(r)", name, local(f.Param)), func(w *writer) {
			*w.declarations = append(*w.declarations, "!$omp declare target", "integer(8) :: r")
			w.dummy(f.Param, spelling{}, true)
			w.statement(&program.Declare{Var: f.Result, Value: program.Place{Var: f.Param}})
			w.block(f.Body)
			if w.line("r = iand(%s, word)", local(f.Result)); f.Recursive {
				w.line("if (mod(%s, 4_8) /= 0) r = iand(r + %s(%[1]s - 1), word)", local(f.Param), name)
			}
		})
	})
}

// dummy declares an argument in a way that never copies the actual one, unless it is passed by value.
func (w *writer) dummy(v *program.Var, actual spelling, byValue bool) {
	id := v.ID + len(w.defined)
	s, attributes := spelling{name: local(v), lower: w.lowerBound(id)}, ""
	switch choice := w.choice("dummy", id, 4); {
	case byValue:
		attributes = ", value"
	case !isArray(v.Type) || w.uses[v]&outlived != 0:
	case choice == 0 && (actual.class == allocatable || actual.class == pointer):
		s.class, s.lower, s.gaps = actual.class, actual.lower, actual.gaps
	case choice < 3 || actual.gaps:
		s.class, s.gaps = assumedShape, choice < 2 || actual.gaps
	}
	w.spellings[v] = s
	*w.declarations = append(*w.declarations, w.declaration(v, s, attributes))
}

// outline defines a procedure that gets all that a statement can't reach otherwise. It gives the list of actual arguments.
// Its head has a place for the dummies.
func (w *writer) outline(s program.Stmt, head string, byValue *program.Var, body func(*writer)) string {
	var passed []*program.Var
	var dummies, actuals []string
	for _, v := range (program.Block{s}).Free() {
		if here := w.spell(v); !here.inModule {
			passed, dummies, actuals = append(passed, v), append(dummies, local(v)), append(actuals, here.name)
		}
	}
	w.procedure(fmt.Sprintf(head, strings.Join(dummies, ", ")), func(inner *writer) {
		inner.onHost = w.onHost
		for _, v := range passed {
			inner.dummy(v, w.spell(v), v == byValue || v.Home == program.Constant)
		}
		body(inner)
	})
	return "(" + strings.Join(actuals, ", ") + ")"
}

func (w *writer) call(c *program.Call) {
	id := w.fresh()
	name := fmt.Sprint("call", id)
	head, start, returns := "subroutine "+name+"(%s)", "call ", c.Copy != nil && c.Returns
	if returns {
		head, start = "function "+name+"(%s) result(r)", w.spell(c.Copy).name+" = "
	}
	arguments := w.outline(c, head, c.Copy, func(w *writer) {
		// The others are on the device because a region calls them.
		if c.Style != program.Direct {
			*w.declarations = append(*w.declarations, "!$omp declare target")
		}
		if w.block(c.Body); returns {
			*w.declarations = append(*w.declarations, w.typeName(c.Copy.Type)+" :: r")
			w.line("r = %s", local(c.Copy))
		}
	})
	switch c.Style {
	case program.NotInlined:
		w.line("!dir$ noinline")
	case program.ThroughPointer:
		callee := name
		name = fmt.Sprint("p", id)
		w.introduce(name, fmt.Sprintf("procedure(%s), pointer :: %s", callee, name), w.inBlock(id), 0)
		w.line("%s => %s", name, callee)
	}
	w.line("%s%s%s", start, name, arguments)
}

// launch writes a target construct in a subroutine of its own, where its arrays are dummies.
func (w *writer) launch(c *program.Construct) {
	name := fmt.Sprint("launch", w.fresh())
	w.line("call %s%s", name, w.outline(c, "subroutine "+name+"(%s)", nil, func(w *writer) { w.directive(c) }))
}

package fsource

import (
	"fmt"
	"strings"

	"github.com/offcc/offcc/internal/testing/ompgen/program"
)

// through writes a body that reaches a variable by another spelling.
func (w *writer) through(v *program.Var, s spelling, body program.Block) {
	_, known := w.spellings[v]
	outer := w.spell(v)
	w.spellings[v] = s
	w.block(body)
	if w.spellings[v] = outer; !known {
		delete(w.spellings, v)
	}
}

func (w *writer) newPointer(v *program.Var, lower int, gaps bool) spelling {
	s := spelling{name: fmt.Sprintf("%s_%d", local(v), w.fresh()), class: pointer, lower: lower, gaps: gaps}
	w.introduce(s.name, w.declaration(v, s, ""), w.inBlock(v.ID+1), 0)
	return s
}

func (w *writer) alias(a *program.Alias) {
	v, s := a.Var, w.spell(a.Var)
	switch {
	case a.Route == program.ByAtomic && !lists(a.Body, v):
		name := fmt.Sprintf("%s_%d", local(v), w.fresh())
		w.line("associate (%s => %s)", name, s.name)
		w.nested(func(w *writer) {
			w.through(v, spelling{name: name, class: associated, lower: s.lower, gaps: s.gaps}, a.Body)
		})
		w.line("end associate")
	case a.Route == program.AsPointer || a.Route == program.ByChain || s.gaps:
		p, remapping := w.newPointer(v, s.lower, s.gaps || w.uses[v]&outlived == 0), ""
		if a.Route == program.ByChain {
			p.lower = w.lowerBound(v.ID + 1)
			remapping = dimensions(w.extents(v), func(int) string { return fmt.Sprint(p.lower, ":") })
		}
		w.line("%s%s => %s", p.name, remapping, s.name)
		w.through(v, p, a.Body)
	default:
		address := "c_loc(" + s.name + ")"
		switch a.Route {
		case program.AsInteger:
			address = "transfer(transfer(" + address + ", 0_8), c_null_ptr)"
		case program.ByCall:
			address = "passed(" + address + ")"
		}
		w.through(v, w.pointerAt(v, address), a.Body)
	}
}

// lists says whether a clause in a block names a variable.
func lists(b program.Block, v *program.Var) (found bool) {
	b.Visit(func(s program.Stmt) {
		if c, ok := s.(*program.Construct); ok {
			for _, clause := range c.Clauses {
				found = found || clause.Var == v
			}
		}
	}, func(program.Expr) {})
	return found
}

// pointerAt makes a pointer from a C address.
func (w *writer) pointerAt(v *program.Var, address string) spelling {
	p, shape := w.newPointer(v, 1, false), ""
	if extents := w.extents(v); extents != nil {
		shape = ", " + strings.ReplaceAll(fmt.Sprint(extents), " ", ", ")
	}
	w.line("call c_f_pointer(%s, %s%s)", address, p.name, shape)
	return p
}

func (w *writer) exchange(e *program.Exchange) {
	slot := func(thread string) string { return w.along(e.Table, 0, plus(thread, w.lower(e.Table, 0))) }
	if e.Route == program.ByAtomic {
		w.line("!$omp atomic write")
	}
	w.line("%s = transfer(c_loc(%s), 0_8)", slot("omp_get_thread_num()"), w.spell(e.Var).name)
	w.line("!$omp barrier")
	address := "transfer(" + slot("mod(omp_get_thread_num() + 1, omp_get_num_threads())") + ", c_null_ptr)"
	if e.Route == program.ByCall {
		address = "passed(" + address + ")"
	}
	w.through(e.Var, w.pointerAt(e.Var, address), e.Body)
	w.line("!$omp barrier")
}

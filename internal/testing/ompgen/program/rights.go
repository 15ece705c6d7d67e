package program

import "slices"

// A right is what the code being generated may do with some of a variable. Code uses only its rights, and a construct
// whose members run side by side divides them so that no two members' conflict. That keeps every program free of races.
type right struct {
	v    *Var
	mode mode
	// If first is set, the right covers only span elements of one field.
	first       Expr
	field, span int
	// op and guard are how it accumulates.
	op    Op
	guard guard
	name  int
	lock  Place
	// varying marks a variable that differs between members, which work that any member may be given can't use.
	varying bool
	// fixed marks one that no clause may privatise, other than to reduce it.
	fixed bool
	// stays marks one with components that may be mapped. Assigning to all of it would allocate them anew.
	stays bool
	// unset marks a private copy that has no value yet, and scratch one whose value is lost unless the body passes it on.
	unset, scratch bool
	// due is true until some statement writes it.
	due *bool
}

type mode int

const (
	reads mode = iota
	owns
	// accumulates allows only updates with one commutative operation.
	accumulates
)

type guard int

const (
	unguarded guard = iota
	byAtomic
	byCritical
	byLock
)

func (r right) whole() bool { return r.first == nil }

// array narrows a right to one of its arrays, if it has one.
func (g *generator) array(r right) (right, bool) {
	if r.whole() {
		r.field = g.below(len(r.v.Type.Fields))
		r.first, r.span = Number(0), r.v.Type.Fields[r.field].Len
	}
	return r, r.span > 0
}

func (r right) written() {
	if r.due != nil {
		*r.due = false
	}
}

// A scope is the place for which code is being generated.
type scope struct {
	rights []right
	where  context
	// zero is nil in a Func.
	zero *Var
	// locks is nil or an array of locks that all below may contend for.
	locks *Var
	// limit is how many threads a parallel region is sure to get.
	limit int
	// runs is about how often the code runs.
	runs int
	// prints says that it runs once and in a fixed order, and inFunc that it must call no Func.
	prints, inFunc bool
}

func (s scope) with(rights ...right) scope {
	s.rights = slices.Concat(s.rights, rights)
	return s
}

func (s scope) reading(v *Var) scope { return s.with(right{v: v}) }

func (s scope) only(keep func(right) bool) scope {
	s.rights = slices.DeleteFunc(slices.Clone(s.rights), func(r right) bool { return !keep(r) })
	return s
}

func (s scope) hiding(v *Var) scope { return s.only(func(r right) bool { return r.v != v }) }

func (s scope) constants() scope { return s.only(func(r right) bool { return r.v.Home == Constant }) }

func (s scope) uniform() scope { return s.only(func(r right) bool { return !r.varying }) }

func (s scope) writable() []right {
	return s.only(func(r right) bool { return r.mode != reads && (r.guard == unguarded || s.where.synchronises()) }).rights
}

func (s scope) owned() []right {
	return s.only(func(r right) bool { return r.mode == owns && r.whole() }).rights
}

// fixed gives the scope with those rights fixed that match.
func (s scope) fixed(match func(right) bool) scope {
	s.rights = slices.Clone(s.rights)
	for i, r := range s.rights {
		s.rights[i].fixed = r.fixed || match(r)
	}
	return s
}

func everything(right) bool { return true }

// A sharing is what a construct lets its members do.
type sharing struct {
	// id is below members, and differs between them. It is nil if their number is open.
	id      Expr
	members int
	clauses []ClauseKind
	guards  []guard
	// lasting says that each private copy serves one run of the body.
	lasting bool
}

// smallEnough is the most numbers that each thread gets a private copy of.
const smallEnough = 48

// divide gives the rights of each member of a construct, and the clauses that those need.
func (g *generator) divide(s scope, rights []right, how sharing) (inner []right, clauses []Clause) {
	outputs := 1 + g.below(2) + g.below(2)*g.below(2)
	for _, r := range slices.Backward(rights) {
		r.varying, r.scratch = false, false
		if r.mode != reads && outputs > 0 {
			if output, clause, ok := g.output(s, r, how); ok {
				r.written()
				output.due = new(true)
				outputs--
				inner, clauses = append(inner, output), append(clauses, clause...)
				continue
			}
		}
		if r.mode != accumulates {
			input, clause := g.input(r, how)
			inner, clauses = append(inner, input), append(clauses, clause...)
		} else if slices.Contains(how.guards, r.guard) {
			r.due = nil
			inner = append(inner, r)
		}
	}
	slices.Reverse(inner)
	return inner, clauses
}

func (how sharing) mayCopy(r right, kind ClauseKind) bool {
	return slices.Contains(how.clauses, kind) && r.whole() && !r.fixed && r.v.Home == Stack && (!r.stays || kind != Lastprivate) &&
		r.v.Type.Form != Pointers && r.v.Type.count() <= smallEnough
}

func (g *generator) input(r right, how sharing) (right, []Clause) {
	r.mode, r.due = reads, nil
	switch {
	case how.mayCopy(r, Firstprivate) && g.chance(25):
		if how.lasting && g.chance(60) {
			r.mode, r.scratch, r.varying, r.due = owns, true, true, new(true)
		}
		return r, []Clause{{Kind: Firstprivate, Var: r.v}}
	case how.mayCopy(r, Private) && g.chance(8):
		r.mode, r.unset, r.scratch, r.varying = owns, r.v.Type.Form != Initialised || !how.lasting, true, true
		return r, []Clause{{Kind: Private, Var: r.v}}
	}
	return r, nil
}

// output chooses a way for all members to write a variable.
func (g *generator) output(s scope, r right, how sharing) (_ right, clauses []Clause, ok bool) {
	if r.guard != unguarded {
		return r, nil, slices.Contains(how.guards, r.guard)
	}
	owned, t := r.mode == owns, r.v.Type
	if owned {
		r.op = g.operation(t)
	}
	array, isArray := g.array(r)
	accumulate := func(by guard) option {
		return when(slices.Contains(how.guards, by) && (by != byLock || s.locks != nil), [...]int{0, 4, 2, 12}[by], func() {
			r.mode, r.guard, r.name = accumulates, by, g.below(criticalNames)
			r.lock = Place{Var: s.locks, Index: Number(g.below(2))}
		})
	}
	reducible := t.Form == Bare || t.Record() && r.whole() && (owned || r.op == Add) && t.count() <= smallEnough && g.language.reduces(t)
	ok = g.choose(
		when(owned && isArray && how.id != nil && array.span >= how.members, 12, func() {
			id := how.id
			if g.chance(25) {
				id = Binary{Sub, Number(max(how.members, 1) - 1), id}
			}
			r = array
			r.span = array.span / max(how.members, 1)
			r.first = sum(array.first, product(id, r.span))
		}),
		when(reducible && slices.Contains(how.clauses, Reduction), 8, func() {
			clause := Clause{Kind: Reduction, Var: r.v}
			if t.Record() {
				r.op = Add
			} else if isArray && (!r.whole() || array.span > 16 || g.chance(25)) {
				r = g.section(array, 9)
				clause.First, clause.Len = r.first, g.size(s, r.span)
			}
			r.mode, clause.Op = accumulates, r.op
			clauses = []Clause{clause}
		}),
		accumulate(byAtomic), accumulate(byCritical), accumulate(byLock),
		when(owned && how.members > 0 && how.mayCopy(r, Lastprivate), 2, func() {
			r.unset, clauses = true, []Clause{{Kind: Lastprivate, Var: r.v}}
		}),
		when(owned && r.whole() && slices.Contains(how.clauses, Depend), 5, func() {
			clauses = []Clause{{Kind: Depend, Var: r.v}}
		}),
	)
	return r, clauses, ok
}

// section narrows a right to an array to some of its elements.
func (g *generator) section(r right, most int) right {
	span := 1 + g.below(min(r.span, most))
	r.first, r.span = sum(r.first, Number(g.below(r.span-span+1))), span
	return r
}

// operation chooses one that is defined for all of a type's numbers.
func (g *generator) operation(t *Type) Op {
	ops := []Op{Add, Add, Add, Add, Min, Max}
	all := func(holds func(Scalar) bool) bool {
		return !slices.ContainsFunc(t.Fields, func(f Field) bool { return !holds(f.Elem) })
	}
	if all(func(e Scalar) bool { return !e.Float() }) {
		ops = append(ops, And, Or, Xor, Xor)
	}
	return pick(g, slices.DeleteFunc(append(ops, Mul), func(op Op) bool {
		return !all(func(e Scalar) bool { return g.language.defines(op, e) })
	})...)
}

func sum(x, y Expr) Expr {
	a, literalX := x.(Number)
	b, literalY := y.(Number)
	switch {
	case literalX && literalY:
		return a + b
	case literalX && a == 0:
		return y
	case literalY && b == 0:
		return x
	}
	return Binary{Add, x, y}
}

func product(x Expr, factor int) Expr {
	if factor == 1 {
		return x
	}
	return Binary{Mul, x, Number(factor)}
}

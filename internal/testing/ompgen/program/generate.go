package program

import "math/rand/v2"

// Generate makes the program of a seed, which is the same on every machine.
func Generate(seed uint64, language Language) *Program {
	g := &generator{random: rand.NewPCG(seed, 0x6f66666363), language: language}
	p := &Program{Seed: seed, Language: language, Zero: g.constant(I32)}
	p.Body = g.host(scope{zero: p.Zero, runs: 1})
	return p
}

type generator struct {
	random   *rand.PCG
	language Language
	ids      int
	// fuel is how many more compound statements the kernel may have. The time to compile it follows that.
	fuel  int
	funcs []*Func
	// results are the host's variables that kernels write whole.
	results []*Var
}

func (g *generator) below(n int) int { return int(g.random.Uint64() % uint64(n)) }

func (g *generator) chance(percent int) bool { return g.below(100) < percent }

func pick[T any](g *generator, choices ...T) T { return choices[g.below(len(choices))] }

// recent picks with a bias to the end, where the innermost variables are.
func (g *generator) recent(rights []right) right {
	return rights[max(g.below(len(rights)), g.below(len(rights)))]
}

type option struct {
	weight int
	take   func()
}

func when(possible bool, weight int, take func()) option {
	if !possible {
		weight = 0
	}
	return option{weight, take}
}

// choose takes one of the options, and says whether any was possible.
func (g *generator) choose(options ...option) bool {
	total := 0
	for _, o := range options {
		total += o.weight
	}
	if total == 0 {
		return false
	}
	for n := g.below(total); n >= options[0].weight; options = options[1:] {
		n -= options[0].weight
	}
	options[0].take()
	return true
}

func (g *generator) id() int {
	g.ids++
	return g.ids
}

func (g *generator) variable(home Home, form Form, fields ...Field) *Var {
	id := g.id()
	return &Var{id, &Type{id, form, fields}, home}
}

func (g *generator) constant(elem Scalar) *Var { return g.variable(Constant, Bare, Field{Elem: elem}) }

func (g *generator) scalar() Scalar { return pick(g, g.language.scalars()...) }

// word gives a constant that keeps all of a value.
func (g *generator) word() *Var { return g.constant(g.language.word()) }

func (g *generator) record(home Home, form Form) *Var {
	fields := make([]Field, pick(g, 1, 1, 2, 2, 2, 3))
	for i := range fields {
		fields[i] = Field{pick(g, g.language.members()...), pick(g, 0, 0, 0, 0, 0, 0, 2, 3, 3, 5, 9, 40)}
		if form == SelfPointing || form == Allocatables && (i == 0 || fields[i].Len > 0) {
			fields[i].Len = 1 + g.below(3)
		}
	}
	return g.variable(home, form, fields...)
}

func (g *generator) size(s scope, value int) Size {
	if g.chance(35) {
		return Size{value, s.zero}
	}
	return Size{Value: value}
}

// sometimes gives a size, or none.
func (g *generator) sometimes(s scope, percent int, values ...int) Size {
	if g.chance(percent) {
		return g.size(s, pick(g, values...))
	}
	return Size{}
}

func (g *generator) expr(s scope, depth int) Expr {
	readable := s.only(func(r right) bool { return r.mode != accumulates && !r.unset }).rights
	switch {
	case len(readable) == 0:
		return Number(g.below(1000))
	case depth > 0 && g.language == Fortran && g.chance(8):
		return g.total(s, g.recent(readable))
	case depth == 0 || g.chance(15):
		return g.place(s, g.recent(readable))
	case g.chance(50):
		return Binary{pick(g, Add, Add, Xor, Sub), g.expr(s, depth-1), g.expr(s, depth-1)}
	}
	op := pick(g, Add, Mul, Mul, Xor, Shr)
	if op == Shr {
		return Binary{op, g.expr(s, depth-1), Number(1 + g.below(2))}
	}
	return Binary{op, g.expr(s, depth-1), Number(3 + 2*g.below(5000))}
}

// index gives an expression that is less than n, from constants alone.
func (g *generator) index(s scope, n int) Expr {
	if constants := s.constants().rights; n > 1 && len(constants) > 0 && g.chance(75) {
		return Binary{Rem, sum(Place{Var: g.recent(constants).v}, Number(g.below(2)*g.below(n))), Number(n)}
	}
	return Number(g.below(n))
}

func (g *generator) place(s scope, r right) Place {
	array, isArray := g.array(r)
	p := Place{Var: r.v, Field: array.field}
	if isArray {
		p.Index = sum(array.first, g.index(s, array.span))
	}
	return p
}

func (g *generator) condition(s scope) Expr { return Binary{Rem, g.expr(s, 1), Number(2 + g.below(2))} }

// mostRuns bounds how often a statement runs, roughly.
const mostRuns = 400

// count chooses a number of iterations, members or elements.
func (g *generator) count(s scope, choices ...int) int {
	return min(pick(g, choices...), max(mostRuns/s.runs, 2))
}

// loop gives a loop, the scope of its body, and the number of its iteration.
func (g *generator) loop(s scope, count int) (Loop, scope, Expr) {
	l := Loop{Index: g.constant(pick(g, g.language.counters()...)), Step: 1, Count: g.size(s, count)}
	// A U64 is read as the exclusive or of its halves, which is itself while it is small.
	var number Expr = Place{Var: l.Index}
	if g.chance(30) {
		l.First, l.Step, l.Inclusive = 4+g.below(5), pick(g, 1, 2, 3, -1, -1, -3), g.chance(50)
		if l.Step > 0 {
			number = Binary{Sub, number, Number(l.First)}
		} else {
			l.First -= count * l.Step
			number = Binary{Sub, Number(l.First), number}
		}
		if stride := max(l.Step, -l.Step); stride > 1 {
			number = Binary{Div, number, Number(stride)}
		}
	}
	s.runs *= max(count, 1)
	return l, s.reading(l.Index), number
}

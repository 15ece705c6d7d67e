package program

import (
	"strings"
	"testing"
)

func TestProgramsAreLegal(t *testing.T) {
	for seed := range uint64(450) {
		if answer, err := Generate(seed, Language(seed%3)).Interpret(Separate); err != nil || answer.Launches == 0 {
			t.Errorf("seed %d has %d launches: %v", seed, answer.Launches, err)
		}
	}
}

// around gives a program that maps x, runs a region of three threads, and shows x.
func around(x *Var, clauses []Clause, body ...Stmt) *Program {
	region := &Construct{Leaves: Parallel, Threads: Size{Value: 3}, Exact: true, Clauses: clauses, Body: body}
	kernel := &Construct{Leaves: Target, Clauses: []Clause{{Kind: MapToFrom, Var: x}}, Body: Block{region}}
	return &Program{Zero: new(generator).constant(I32), Body: Block{&Declare{Var: x}, &Fill{x, 1}, kernel, &Show{x}}}
}

func TestInterpreterRefusesWhatHasNoAnswer(t *testing.T) {
	g := &generator{ids: 1}
	x := g.variable(Stack, Bare, Field{U32, 3})
	at := func(index Expr) Place { return Place{Var: x, Index: index} }
	add := func(order Ordering) Stmt { return &Update{Place: at(Number(0)), Value: Number(1), Atomic: order} }
	mine, next := at(ThreadNum), at(Binary{Rem, Binary{Add, ThreadNum, Number(1)}, Number(3)})
	seen := &Declare{g.constant(U32), next}
	loop := func(c Construct, statement func(i Expr) Stmt) Stmt {
		l := Loop{Index: g.constant(I32), Step: 1, Count: Size{Value: 3}}
		c.Leaves, c.Loops, c.Body = For, []Loop{l}, Block{statement(Place{Var: l.Index})}
		return &c
	}
	own := func(i Expr) Stmt { return &Assign{at(i), i} }
	for name, c := range map[string]struct {
		p    *Program
		want string
	}{
		"atomic updates":      {around(x, nil, add(Relaxed)), ""},
		"plain updates":       {around(x, nil, add(NotAtomic)), "race"},
		"a reduction":         {around(x, []Clause{{Kind: Reduction, Var: x}}, add(NotAtomic)), ""},
		"one critical":        {around(x, nil, &Critical{1, Block{add(NotAtomic)}}), ""},
		"two criticals":       {around(x, nil, &Critical{1, Block{add(NotAtomic)}}, &Critical{2, Block{add(NotAtomic)}}), "race"},
		"a barrier":           {around(x, nil, &Assign{mine, Number(1)}, &Barrier{}, seen), ""},
		"no barrier":          {around(x, nil, &Assign{mine, Number(1)}, seen), "race"},
		"a barrier for some":  {around(x, nil, &If{Cond: ThreadNum, Then: Block{&Barrier{}}}), "miss a barrier"},
		"an unset copy":       {around(x, []Clause{{Kind: Private, Var: x}}, seen), "unspecified"},
		"past the end":        {around(x, nil, &Assign{at(Number(3)), Number(1)}), "out of bounds"},
		"two static loops":    {around(x, nil, loop(Construct{Schedule: Static, Nowait: true}, own), loop(Construct{Schedule: Static}, own)), ""},
		"two dynamic loops":   {around(x, nil, loop(Construct{Schedule: Dynamic, Nowait: true}, own), loop(Construct{Schedule: Dynamic}, own)), "race"},
		"an iteration's host": {around(x, nil, loop(Construct{}, func(i Expr) Stmt { return &Assign{at(i), ThreadNum} })), "no fixed answer"},
		"a barrier in a loop": {around(x, nil, loop(Construct{}, func(Expr) Stmt { return &Barrier{} })), "where none may be"},
	} {
		if _, err := c.p.Interpret(Separate); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: the error is %v, and should say %q", name, err, c.want)
		}
	}
}

// The stand-in for a compiler fails on any program that has an atomic update of a byte, and prints something.
func TestShrinkingLeavesLittleButTheFault(t *testing.T) {
	census := func(p *Program) (statements int, faulty bool) {
		p.Body.walk(func(s Stmt) {
			u, ok := s.(*Update)
			statements, faulty = statements+1, faulty || ok && u.Atomic != NotAtomic && u.Place.Elem().Size() == 1
		})
		return statements, faulty
	}
	for seed, tried := uint64(0), 0; tried < 5; seed++ {
		p := Generate(seed, CPlusPlus)
		before, faulty := census(p)
		if !faulty || before < 25 {
			continue
		}
		tried++
		trials := 0
		p.Shrink(Separate, func(answer Answer) bool {
			if again, err := p.Interpret(Separate); err != nil || again != answer {
				t.Fatalf("seed %d: a trial's answer is %v, not %v: %v", seed, answer, again, err)
			}
			trials++
			_, faulty := census(p)
			return faulty && answer.Output != ""
		})
		after, faulty := census(p)
		if _, err := p.Interpret(Separate); err != nil || !faulty || after > 12 || trials > 200 {
			t.Errorf("seed %d went from %d statements to %d in %d trials; the fault is kept: %v; the error: %v", seed, before, after, trials, faulty, err)
		}
	}
}

package program

import "slices"

// A team is the place for code that all the threads of a parallel region run. Its scope has each thread's own rights.
// Each phase between two barriers divides the shared ones afresh.
type team struct {
	scope
	shared []right
	// threads is 0 if their number is open. Otherwise id holds each one's number.
	threads int
	id      *Var
	// table and held, unless they are nil, have an address and a lock for each thread.
	table, held *Var
}

func (g *generator) parallel(s scope) Block {
	return g.region(s, g.shape(s, Parallel))
}

// region completes a parallel construct, and declares what it needs before it.
func (g *generator) region(s scope, c *Construct) Block {
	t := team{scope: s}
	t.rights, t.where, t.limit, t.prints = nil, inParallel, 0, false
	how := sharing{clauses: []ClauseKind{Reduction, Firstprivate}}
	if c.Exact {
		t.threads, t.id = c.Threads.Value, g.word()
		t.table = g.variable(Stack, Addresses, Field{Len: t.threads})
		if c.Leaves.Has(Target) {
			t.table.Home = Global
		} else if s.where.synchronises() {
			t.held = g.variable(Stack, Locks, Field{Len: t.threads})
		}
		how.clauses, how.lasting = append(how.clauses, Private), true
	}
	var forTasks []right
	for _, r := range s.rights {
		mine, clauses := r, []Clause(nil)
		mine.varying, mine.scratch, r.varying, r.scratch = false, false, false, false
		if r.mode != reads && r.guard == unguarded && g.chance(20) {
			mine, clauses, _ = g.output(s, mine, sharing{clauses: []ClauseKind{Reduction}})
			mine.due = new(true)
		} else if r.mode == reads || r.mode == owns && g.chance(25) {
			mine, clauses = g.input(mine, how)
		}
		switch {
		case clauses == nil:
			t.shared = append(t.shared, r)
		case clauses[0].Kind == Reduction && g.language.allows(c, ReductionForTasks) && r.v.Type.Form == Bare && (r.v.Home == Global && g.chance(60) || g.chance(15)):
			clauses[0].Kind, forTasks = ReductionForTasks, append(forTasks, mine)
		default:
			t.rights = append(t.rights, mine)
		}
		c.Clauses = append(c.Clauses, clauses...)
	}
	if c.Exact {
		t.scope, c.Body = t.with(right{v: t.id, varying: true}), Block{&Declare{t.id, ThreadNum}}
		c.Body = append(c.Body, g.body(t.scope, func(s scope) Block { t.scope = s; return g.phases(t) })...)
	} else {
		c.Body = g.phases(t)
	}
	for _, r := range forTasks {
		c.Body = append(c.Body, g.reducingTask(t, c, r))
	}
	// The region's end is a barrier.
	if last := len(c.Body) - 1; last >= 0 && g.chance(80) {
		if _, ok := c.Body[last].(*Barrier); ok {
			c.Body = c.Body[:last]
		}
	}
	return ifUsed(t.held, ifUsed(t.table, Block{c}))
}

// reducingTask gives a task that takes part in a region's reduction.
func (g *generator) reducingTask(t team, c *Construct, r right) Stmt {
	clause := c.Clauses[slices.IndexFunc(c.Clauses, func(cl Clause) bool { return cl.Var == r.v })]
	clause.Kind = InReduction
	s := t.with(t.shared...).constants()
	s.where = inWork
	var task Stmt = &Construct{Leaves: Task, Clauses: []Clause{clause}, Body: g.write(s, r, g.expr(s, 1))}
	if g.chance(60) {
		task = &Call{Style: pick(g, Direct, NotInlined), Body: Block{task}}
	}
	if t.threads == 0 {
		return &Construct{Leaves: Single, Body: Block{task}}
	}
	return task
}

func (g *generator) phases(t team) Block {
	b := g.phase(t)
	if g.fuel > 0 && g.chance(55) {
		g.fuel--
		b = append(b, g.phase(t)...)
	}
	return b
}

// phase gives code that ends with a barrier.
func (g *generator) phase(t team) (b Block) {
	exact, more := t.threads > 0, g.fuel > 0
	compound := func(possible bool, weight int, build func() Block) option {
		return when(possible && more, weight, func() { g.fuel--; b = build() })
	}
	g.choose(
		when(true, 8, func() { b = g.worksharingLoop(t) }),
		when(true, 3, func() { b = g.byOneThread(t) }),
		when(true, 2, func() { b = g.sections(t) }),
		when(true, 2, func() { b = g.staticPair(t) }),
		when(g.language == Fortran, 3, func() { b = g.workshare(t) }),
		when(exact, 6, func() { b = append(g.byAllThreads(t, g.block), &Barrier{}) }),
		when(exact && t.table != nil, 6, func() { b = g.withOwnLocal(t, g.exchange) }),
		when(exact, 1, func() { b = g.withOwnLocal(t, g.broadcast) }),
		compound(t.held != nil, 2, func() Block {
			lock := Place{Var: t.held, Index: Place{Var: t.id}}
			t.held = nil
			return Block{&Locked{lock, g.lockStyle(), g.phases(t)}}
		}),
		compound(true, 2, func() Block {
			loop, inner, _ := g.loop(t.scope, 2+g.below(2))
			t.scope = inner
			return Block{&Serial{loop, g.phases(t)}}
		}),
		compound(true, 3, func() Block {
			t.scope, t.shared = t.fixed(everything), scope{rights: t.shared}.fixed(everything).rights
			return Block{&Call{Style: g.callStyle(), Body: g.phases(t)}}
		}),
	)
	return b
}

// worker gives the scope of work that any thread may be given, less the shared rights.
func (t team) worker() scope {
	s := t.uniform()
	s.where = inWork
	return s
}

// ended gives a worksharing construct with its own barrier, or with one after it.
func (g *generator) ended(c *Construct) Block {
	if c.Nowait = g.chance(25); c.Nowait {
		return Block{c, &Barrier{}}
	}
	return Block{c}
}

func (g *generator) worksharingLoop(t team) Block {
	c, s := g.shape(t.scope, pick(g, For, For, For, For|Simd)), t.worker()
	if c.Leaves.Has(Simd) {
		s = s.only(func(r right) bool { return r.mode == reads })
	}
	c.Exact = t.threads > 0
	g.loopBody(c, s, t.shared, g.sharingOf(c))
	return g.ended(c)
}

// staticPair gives two loops with no barrier between them, in which equal iterations have the same rights.
func (g *generator) staticPair(t team) Block {
	first := &Construct{Leaves: For, Schedule: Static, Chunk: g.sometimes(t.scope, 50, 1, 2, 3), Nowait: true}
	s, id := g.nest(first, t.worker(), t.shared)
	rights, _ := g.divide(s, t.shared, sharing{id: id, members: first.iterations(), guards: []guard{byAtomic}})
	s.rights = slices.Concat(rights, s.rights)
	second := &Construct{Leaves: For, Schedule: Static, Chunk: first.Chunk, Loops: slices.Clone(first.Loops)}
	for _, c := range []*Construct{first, second} {
		c.Body = g.anyWrite(s, g.expr(s, 1))
		if c.InOrder = g.chance(30); c.InOrder {
			c.Body = Block{&Construct{Leaves: Ordered, Body: c.Body}}
		}
	}
	return Block{first, second}
}

func (g *generator) byOneThread(t team) Block {
	if g.chance(60) {
		return g.ended(&Construct{Leaves: Single, Body: g.block(t.worker().with(t.shared...))})
	}
	s := t.with(t.shared...)
	s.where = inWork
	return Block{&Construct{Leaves: Masked, Filter: g.below(max(t.threads, 1)), Body: g.block(s)}, &Barrier{}}
}

func (g *generator) sections(t team) Block {
	c, id := &Construct{Leaves: Sections}, g.word()
	how := g.sharingOf(c)
	how.id, how.members = Place{Var: id}, 2
	var rights []right
	rights, c.Clauses = g.divide(t.scope, t.shared, how)
	s := t.worker().with(rights...).reading(id)
	for i := range how.members {
		body := slices.Concat(Block{&Declare{id, Number(i)}}, g.body(s, g.block))
		c.Body = append(c.Body, &Construct{Leaves: Section, Body: body})
	}
	return g.ended(c)
}

// byAllThreads gives code that each thread runs with its part of the shared rights. It needs a barrier after it.
func (g *generator) byAllThreads(t team, code func(scope) Block) Block {
	rights, _ := g.divide(t.scope, t.shared, sharing{id: Place{Var: t.id}, members: t.threads, guards: allGuards})
	s := t.scope
	s.rights, s.runs = slices.Concat(rights, s.rights), s.runs*t.threads
	b := code(s)
	for _, r := range rights {
		if r.due != nil && *r.due {
			b = append(b, g.write(s, r, g.expr(s, 1))...)
		}
	}
	return b
}

// withOwnLocal gives a phase in which each thread has a local for code that has barriers.
func (g *generator) withOwnLocal(t team, code func(team, scope, *Var) Block) Block {
	return append(g.byAllThreads(t, func(s scope) Block {
		return g.local(s, func(s scope) Block { return code(t, s, s.rights[len(s.rights)-1].v) })
	}), &Barrier{})
}

func (g *generator) exchange(t team, s scope, v *Var) Block {
	s = s.fixed(func(r right) bool { return r.v == v })
	body := slices.Concat(g.anyWrite(s.hiding(v), g.place(s, right{v: v})), g.statement(s))
	return Block{&Exchange{v, t.table, Route(g.below(int(routes))), body}}
}

func (g *generator) broadcast(t team, _ scope, v *Var) Block {
	return Block{&Construct{Leaves: Single, Clauses: []Clause{{Kind: Copyprivate, Var: v}}, Body: g.fill(t.worker(), v)}}
}

// teams completes a teams construct that is no loop. Teams have no barrier, so they divide their rights once.
func (g *generator) teams(s scope, c *Construct) {
	if c.Teams.Value == 0 {
		c.Teams = g.size(s, 2)
	}
	s.where, s.limit, s.prints = inTeams, min(c.ThreadLimit.Value, 8), false
	if c.Teams.Value == 1 {
		step := func(s scope) Block {
			rights := s.rights
			s.rights = nil
			return g.distribute(s, rights)
		}
		c.Body = slices.Concat(g.serial(s, step), g.statement(s))
		return
	}
	// Some variables are left to the iterations of one distribute construct.
	var shared, divided []right
	distributes := g.chance(55)
	for _, r := range s.rights {
		if distributes && r.mode != reads && g.chance(60) {
			shared = append(shared, r)
		} else {
			divided = append(divided, r)
		}
	}
	id := g.word()
	how := g.sharingOf(c).but(Lastprivate)
	how.id, how.members, how.lasting = Place{Var: id}, c.Teams.Value, true
	s.rights, c.Clauses = g.divide(s, divided, how)
	s.runs *= how.members
	c.Body = slices.Concat(Block{&Declare{id, TeamNum}}, g.body(s.with(right{v: id, varying: true}), func(s scope) Block {
		if !distributes {
			return g.block(s)
		}
		// What a team owns is out of reach of iterations that any team may be given.
		b := g.distribute(s.only(func(r right) bool { return r.mode != owns && !r.varying }), shared)
		if g.fuel > 0 {
			b = append(b, g.statement(s)...)
		}
		return b
	}))
}

// distribute gives a distribute construct. The rights of s are the team's, and shared the league's.
func (g *generator) distribute(s scope, shared []right) Block {
	c := g.shape(s, pick(g, Distribute, Distribute|Parallel|For, Distribute|Parallel|For, Distribute|Parallel|For|Simd, Distribute|Simd))
	if c.Leaves != Distribute {
		// The team's threads, or lanes, must divide its accumulators again.
		var rights []right
		how := g.sharingOf(c).but(Private).but(Firstprivate)
		rights, c.Clauses = g.divide(s, s.rights, how)
		s.rights = rights
	}
	g.loopBody(c, s, shared, g.sharingOf(c).but(Reduction))
	return Block{c}
}

package program

import "slices"

var allGuards = []guard{byAtomic, byCritical, byLock}

// sharingOf gives the clauses and guards that a loop construct, teams or sections allows.
func (g *generator) sharingOf(c *Construct) sharing {
	leaves := c.Leaves
	how := sharing{clauses: []ClauseKind{Private, Reduction}, guards: allGuards}
	if leaves&^Target != Simd && !leaves.Has(GenericLoop) {
		how.clauses = append(how.clauses, Firstprivate)
	}
	if !leaves.Has(GenericLoop | Sections) {
		how.clauses = append(how.clauses, Lastprivate)
	}
	switch {
	case leaves.Has(Simd | GenericLoop):
		how.guards = nil
	case leaves.Has(Teams | Distribute):
		// Locks and critical exclude only the threads of one team.
		how.guards = []guard{byAtomic}
	}
	how.clauses = slices.DeleteFunc(how.clauses, func(kind ClauseKind) bool { return !g.language.allows(c, kind) })
	return how
}

func (how sharing) but(kind ClauseKind) sharing {
	how.clauses = slices.DeleteFunc(slices.Clone(how.clauses), func(k ClauseKind) bool { return k == kind })
	return how
}

// loopOf gives code that is a loop construct, of one of these kinds, that brings its own members.
func (g *generator) loopOf(kinds ...Leaves) func(scope) Block {
	return func(s scope) Block {
		c := g.shape(s, pick(g, kinds...))
		rights := s.rights
		s.rights = nil
		g.loopBody(c, s, rights, g.sharingOf(c))
		return Block{c}
	}
}

// shape gives a construct with the clauses that choose its members and deal its iterations.
func (g *generator) shape(s scope, leaves Leaves) *Construct {
	leaves = g.language.nearest(leaves)
	c := &Construct{Leaves: leaves}
	if leaves.Has(Teams) {
		c.Teams, c.ThreadLimit = g.sometimes(s, 75, 1, 2, 2, 3, 4), g.sometimes(s, 60, 3, 4, 8, 8, 8, 33, 70)
		// libomp gives a team no more than nthreads-var, which the runner sets to 8.
		s.limit = min(c.ThreadLimit.Value, 8)
	}
	if leaves.Has(Parallel) {
		if c.Threads = g.sometimes(s, 75, 1, 2, 3, 3, 4, 4, 5, 7, 8, 8, 33, 64, 70); c.Threads.Value*s.runs > mostRuns {
			c.Threads.Value = 3
		}
		c.Exact = c.Threads.Value > 0 && c.Threads.Value <= s.limit
		if !c.Exact && g.chance(20) {
			c.If = g.condition(s.constants())
		}
	}
	if leaves.Has(Distribute) {
		c.DistChunk = g.sometimes(s, 35, 1, 2, 5, 16)
	}
	if leaves.Has(For) && g.chance(65) {
		c.Schedule = pick(g, Static, Static, Static, Static, Dynamic, Dynamic, MonotonicDynamic, Guided, Auto, Runtime)
		if leaves.Has(Simd) && g.chance(40) {
			c.Schedule = SimdStatic
		}
	}
	if c.Schedule > NoSchedule && c.Schedule < Auto || leaves.Has(Taskloop) {
		c.Chunk = g.sometimes(s, 65, 1, 2, 3, 5, 7)
	}
	return c
}

// nest gives a construct its loops. It gives the scope with their indices, and the number of the iteration.
func (g *generator) nest(c *Construct, s scope, rights []right) (scope, Expr) {
	total := g.count(s, 1, 2, 3, 5, 7, 10, 13, 16, 33, 40, 70, 130)
	for _, r := range rights {
		if array, ok := g.array(r); ok && r.mode == owns && array.span > 2 && array.span < total && g.chance(60) {
			total = array.span
		}
	}
	counts := []int{total}
	for len(counts) < g.language.deepest(c.Leaves) && counts[0] >= 4 && g.chance(25) {
		inner := 2 + g.below(2)
		counts[0] /= inner
		counts = append(counts, inner)
	}
	if g.chance(2) {
		counts[0] = 0
	}
	var id Expr = Number(0)
	for i, count := range counts {
		loop, inner, number := g.loop(s, count)
		if i > 0 {
			number = Binary{Add, product(id, count), number}
		}
		c.Loops, s, id = append(c.Loops, loop), inner, number
	}
	return s, id
}

// loopBody completes a loop construct. Its iterations divide shared between them, and each has the rights of s besides.
func (g *generator) loopBody(c *Construct, s scope, shared []right, how sharing) {
	outer := s.with(shared...)
	s, how.id = g.nest(c, s, shared)
	how.members = c.iterations()
	var special func(scope) Block
	scalars := scope{rights: shared}.only(func(r right) bool {
		return r.mode == owns && r.v.Type.Scalar() && how.mayCopy(r, Lastprivate) && how.members > 1
	}).rights
	owned := scope{rights: shared}.owned()
	reserve := func(rights []right) right {
		r := g.recent(rights)
		r.written()
		shared = scope{rights: shared}.hiding(r.v).rights
		return r
	}
	counters := slices.DeleteFunc(slices.Clone(scalars), func(r right) bool { return !slices.Contains([]Scalar{I32, I64, Wide}, r.v.Type.Fields[0].Elem) })
	inThreads := !c.Leaves.Has(Teams | Distribute | Taskloop)
	g.choose(
		when(true, 10, func() {}),
		when(len(scalars) > 0 && inThreads && g.language.allows(c, ConditionalLastprivate), 4, func() {
			special = g.conditional(c, outer, reserve(scalars).v, how.id)
		}),
		when(len(scalars) > 0 && inThreads && len(c.Loops) == 1 && !c.Leaves.Has(Target) && g.language.allows(c, ScanReduction), 4, func() {
			c.Schedule, c.Chunk, how = NoSchedule, Size{}, how.but(Reduction).but(Private).but(Lastprivate)
			special = g.scan(c, reserve(scalars).v)
		}),
		when(len(counters) > 0 && inThreads && len(c.Loops) == 1 && !c.Leaves.Has(Target) && g.language.allows(c, Linear), 4, func() {
			special = g.linear(c, outer, reserve(counters).v)
		}),
		when(len(owned) > 0 && inThreads && !c.Leaves.Has(Simd|GenericLoop), 2, func() {
			special = g.ordered(c, reserve(owned))
		}),
	)
	inner, clauses := g.divide(outer, shared, how)
	c.Clauses = append(c.Clauses, clauses...)
	s.rights = slices.Concat(inner, s.rights)
	s.prints, s.where = false, inWork
	if c.Leaves.Has(Simd | GenericLoop) {
		s.where = inSimd
	}
	if c.Leaves.Has(Teams) {
		s.limit = min(c.ThreadLimit.Value, 8)
	}
	if c.Leaves.Has(Parallel) {
		s.limit = 0
	}
	s, c.Body = g.pinned(c, s)
	if c.Leaves.Has(Target) && how.members > 0 && g.chance(30) {
		result := g.variable(pick(g, Stack, Heap), Bare, Field{g.scalar(), how.members})
		g.results, c.Clauses = append(g.results, result), append(c.Clauses, Clause{Kind: MapFrom, Var: result})
		c.Body = append(c.Body, &Assign{Place{Var: result, Index: how.id}, g.expr(s, 2)})
	}
	if c.has(ScanReduction) {
		c.Body = special(s)
		return
	}
	c.Body = append(c.Body, g.body(s, func(s scope) Block {
		if special == nil {
			return g.block(s)
		}
		return slices.Concat(g.block(s), special(s))
	})...)
}

// pinned declares the numbers of the thread and the team that run an iteration, where OpenMP fixes them.
func (g *generator) pinned(c *Construct, s scope) (_ scope, b Block) {
	declare := func(q Query) {
		v := g.word()
		s, b = s.reading(v), append(b, &Declare{v, q})
	}
	if s.where == inWork && c.DistChunk.Value > 0 && (c.Teams.Value > 0 || !c.Leaves.Has(Teams)) {
		declare(TeamNum)
	}
	if s.where == inWork && c.Exact && c.pinsThreads() {
		declare(ThreadNum)
	}
	return s, b
}

// conditional assigns a conditional lastprivate variable in some iterations, and in at least one.
func (g *generator) conditional(c *Construct, outer scope, v *Var, id Expr) func(scope) Block {
	c.Clauses = append(c.Clauses, Clause{Kind: ConditionalLastprivate, Var: v})
	period := 2 + g.below(c.iterations()-1)
	due := Binary{Equal, Binary{Rem, id, Number(period)}, g.index(outer, period)}
	return func(s scope) Block { return Block{&If{Cond: due, Then: Block{&Assign{Place{Var: v}, g.expr(s, 1)}}}} }
}

func (g *generator) linear(c *Construct, outer scope, v *Var) func(scope) Block {
	step := g.size(outer, 1+g.below(3))
	c.Clauses = append(c.Clauses, Clause{Kind: Linear, Var: v, Len: step})
	return func(s scope) Block {
		return append(g.anyWrite(s, Place{Var: v}), &Update{Place: Place{Var: v}, Op: Add, Value: Number(step.Value)})
	}
}

func (g *generator) scan(c *Construct, v *Var) func(scope) Block {
	op := g.operation(v.Type)
	c.Clauses = append(c.Clauses, Clause{Kind: ScanReduction, Var: v, Op: op})
	return func(s scope) Block {
		// The phases of different iterations may run in any order, so the input reads nothing that the loop writes.
		unchanging := s.only(func(r right) bool { return r.mode == reads })
		input := Block{&Update{Place: Place{Var: v}, Op: op, Value: g.operand(op, g.expr(unchanging, 1))}}
		output := g.body(s, func(s scope) Block { return g.anyWrite(s, Place{Var: v}) })
		if g.chance(50) {
			return slices.Concat(output, Block{&Scan{v, true}}, input)
		}
		return slices.Concat(input, Block{&Scan{v, false}}, output)
	}
}

func (g *generator) ordered(c *Construct, r right) func(scope) Block {
	c.InOrder = true
	return func(s scope) Block {
		p := g.place(s, r)
		return Block{&Construct{Leaves: Ordered, Body: Block{&Assign{p, Binary{Add, product(p, 3), g.expr(s, 1)}}}}}
	}
}

// tasks gives a group of tasks: those that a loop makes, or two different ones.
func (g *generator) tasks(s scope) Block {
	group := &Construct{Leaves: Taskgroup, Respelled: g.chance(40)}
	how := sharing{members: 2, clauses: []ClauseKind{Firstprivate, Private, Reduction, Depend}, guards: allGuards, lasting: true}
	if !g.language.allows(group, TaskReduction) {
		how = how.but(Reduction)
	}
	inner, inLoop := s, g.chance(70)
	inner.rights, inner.where, inner.prints = nil, inWork, false
	var loop Loop
	id := g.word()
	if inLoop {
		how.members = g.count(s, 2, 3, 5)
		loop, inner, how.id = g.loop(inner, how.members)
	} else {
		inner, how.id = inner.reading(id), Place{Var: id}
	}
	orphaned := g.chance(30)
	if orphaned {
		s = s.fixed(everything)
	}
	rights, clauses := g.divide(s, s.rights, how)
	inner.rights = slices.Concat(rights, inner.rights)
	for i, clause := range clauses {
		if clause.Kind == Reduction {
			clause.Kind, clauses[i].Kind = TaskReduction, InReduction
			group.Clauses = append(group.Clauses, clause)
		}
	}
	task := func(start ...Stmt) Stmt {
		c := &Construct{Leaves: Task, Clauses: slices.Clone(clauses), Body: slices.Concat(start, g.body(inner, g.block))}
		if g.chance(15) {
			c.If = g.condition(s.constants())
		}
		if orphaned {
			return &Call{Style: pick(g, Direct, NotInlined), Body: Block{c}}
		}
		return c
	}
	if inLoop {
		group.Body = Block{&Serial{loop, Block{task()}}}
	} else {
		group.Body = Block{task(&Declare{id, Number(0)}), task(&Declare{id, Number(1)})}
	}
	return Block{group}
}

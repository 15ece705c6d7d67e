package program

import "slices"

// host gives the whole program: it sets some variables, launches a few kernels over them, and shows them.
func (g *generator) host(s scope) Block {
	var start, end Block
	for range 2 + g.below(3) {
		v := g.hostVariable()
		s = s.with(right{v: v, mode: owns, stays: v.Type.Form == Allocatables})
		if v.Home != Global {
			start = append(start, &Declare{Var: v})
		}
		start = append(start, &Fill{v, uint32(g.below(1000))})
		if v.Home == Global {
			start, end = append(start, &Motion{Var: v, ToDevice: true}), append(end, &Motion{Var: v})
		}
		end = append(end, &Show{v})
	}
	var work Block
	g.choose(
		when(true, 11, func() { work = g.launch(s) }),
		when(true, 1, func() { work = g.serial(s, g.launch) }),
		when(true, 4, func() { work = g.dataRegion(s) }),
		when(true, 2, func() { work = g.deferred(s) }),
		when(g.language == CPlusPlus, 2, func() { work = g.lambdas(s) }),
	)
	for _, v := range g.results {
		start, end = append(start, &Declare{Var: v}), append(end, &Show{v})
	}
	return slices.Concat(start, work, end)
}

func (g *generator) hostVariable() (v *Var) {
	home := pick(g, Stack, Stack, Stack, Stack, Global)
	g.choose(
		when(true, 7, func() { v = g.variable(home, Bare, Field{Elem: g.scalar()}) }),
		when(true, 10, func() {
			v = g.variable(pick(g, home, home, Heap), Bare, Field{g.scalar(), pick(g, 3, 3, 5, 7, 10, 16, 40, 70, 130, 130, 300)})
		}),
		when(true, 3, func() { v = g.record(home, Struct) }),
		when(g.language == Fortran, 4, func() { v = g.record(Stack, pick(g, Initialised, Allocatables)) }),
		when(true, 1, func() {
			fields := make([]Field, pick(g, 1, 2, 2, 3, 3, 11))
			for i := range fields {
				fields[i] = Field{pick(g, g.language.members()...), pick(g, 1, 5, 16, 40)}
			}
			v = g.variable(Stack, Pointers, fields...)
		}),
	)
	return v
}

func (g *generator) launch(s scope) Block { return Block{g.kernel(s, pick(g, 1, 1, 2, 2, 3, 4))} }

// mapOf gives a clause for all that a right covers.
func (g *generator) mapOf(s scope, r right, kind ClauseKind) Clause {
	c := Clause{Kind: kind, Var: r.v}
	if !r.whole() {
		c.First, c.Len = r.first, g.size(s, r.span)
	}
	return c
}

// partOf narrows some rights to arrays.
func (g *generator) partOf(r right) right {
	if array, ok := g.array(r); ok && r.v.Type.Form == Bare && r.v.Home != Global && array.span > 4 && g.chance(20) {
		return g.section(array, array.span)
	}
	return r
}

// kernel gives a target construct with this much fuel.
func (g *generator) kernel(host scope, fuel int) *Construct {
	g.fuel = fuel
	s := host
	s.rights, s.where, s.limit, s.prints = nil, alone, threadsForSure, host.where == onHost
	var clauses []Clause
	for _, r := range host.rights {
		if r.mode != reads {
			r = g.partOf(r)
		}
		r.due = nil
		implicit := r.whole() && r.v.Home != Heap && r.v.Type.Form != Pointers
		copyable := sharing{clauses: []ClauseKind{Firstprivate}}.mayCopy(r, Firstprivate)
		switch {
		case r.v.Home == Constant:
		case r.mode == reads && copyable:
			r.fixed, clauses = true, append(clauses, Clause{Kind: Firstprivate, Var: r.v})
		case implicit && (r.v.Home == Global || g.chance(20)):
			// A scalar is then firstprivate, so only the kernel sees what it does with it.
		case len(s.rights) > 0 && g.chance(15):
			r.mode, clauses = reads, append(clauses, g.mapOf(host, r, MapTo))
		default:
			clause := g.mapOf(host, r, MapToFrom)
			clause.Always = g.chance(10)
			clauses = append(clauses, clause)
		}
		s.rights = append(s.rights, r)
	}
	c := g.construct(s)
	used := Block{c}.Free()
	for _, clause := range c.Clauses {
		// Compilers differ in what a reduction over a section maps by itself.
		if clause.First != nil && !slices.ContainsFunc(clauses, func(m Clause) bool { return m.Var == clause.Var }) {
			clauses = append(clauses, Clause{Kind: MapToFrom, Var: clause.Var})
		}
	}
	for _, clause := range clauses {
		if slices.Contains(used, clause.Var) && !c.Names(clause.Var, Private, Firstprivate) {
			c.Clauses = append(c.Clauses, clause)
		}
	}
	return c
}

// construct gives a target construct without its maps: combined with others, or around them.
func (g *generator) construct(s scope) (c *Construct) {
	target := Target
	if g.chance(25) {
		target = 0
	}
	const league = Teams | Distribute
	g.choose(
		when(true, 9, func() { c = &Construct{Leaves: Target, Body: g.block(s)} }),
		when(g.language == Fortran, 3, func() { c = g.withOwnCopies(s) }),
		when(true, 5, func() { c = g.shape(s, target|Teams); g.teams(s, c) }),
		when(true, 3, func() { c = g.shape(s, Target|Parallel); g.region(s, c) }),
		when(true, 9, func() {
			leaves := pick(g, league, league, league, league|Parallel|For, league|Parallel|For, league|Parallel|For, league|Parallel|For,
				league|Parallel|For|Simd, league|Simd, Teams|GenericLoop)
			c = g.loopOf(target | leaves)(s)[0].(*Construct)
		}),
		when(true, 3, func() {
			c = g.loopOf(Target|Parallel|For, Target|Parallel|For, Target|Parallel|For|Simd, Target|Parallel|GenericLoop, Target|Simd)(s)[0].(*Construct)
		}),
	)
	if !c.Leaves.Has(Target) {
		return &Construct{Leaves: Target, Body: Block{c}}
	}
	return c
}

// withOwnCopies gives a target construct that may have a private copy of each variable but the first.
func (g *generator) withOwnCopies(s scope) *Construct {
	c := &Construct{Leaves: Target}
	s.rights = slices.Clone(s.rights)
	for i, r := range s.rights {
		if i == 0 || !(sharing{clauses: []ClauseKind{Private}}).mayCopy(r, Private) {
			continue
		}
		kind := pick(g, Private, Firstprivate)
		s.rights[i] = right{v: r.v, mode: owns, scratch: true, unset: kind == Private && r.v.Type.Form != Initialised, due: new(true)}
		c.Clauses = append(c.Clauses, Clause{Kind: kind, Var: r.v})
	}
	c.Body = g.body(s, g.block)
	return c
}

// dataRegion keeps some variables on the device, so that the host's copies and the device's differ until an update.
func (g *generator) dataRegion(s scope) Block {
	data := &Construct{Leaves: TargetData, Respelled: g.chance(40)}
	var mapped []right
	s.rights = slices.Clone(s.rights)
	for i, r := range s.rights {
		if r.v.Home != Global && (len(mapped) == 0 || g.chance(70)) {
			s.rights[i] = g.partOf(r)
			clause := g.mapOf(s, s.rights[i], pick(g, MapToFrom, MapToFrom, MapTo, MapAlloc))
			if clause.Kind == MapAlloc {
				data.Body = append(data.Body, g.motion(s, s.rights[i], true, 1))
			}
			data.Clauses, mapped = append(data.Clauses, clause), append(mapped, s.rights[i])
		}
	}
	if len(mapped) == 0 {
		return g.launch(s)
	}
	if r := pick(g, mapped...); g.chance(50) {
		data.Body = append(data.Body, &Fill{r.v, uint32(g.below(1000))}, g.motion(s, r, true, 1+g.below(4)))
	}
	data.Body = append(data.Body, g.kernel(s, g.below(3)))
	for _, r := range mapped {
		if g.chance(70) {
			data.Body = append(data.Body, g.motion(s, r, false, 1+g.below(4)), &Show{r.v})
		}
	}
	if g.chance(15) {
		data.Body = append(data.Body, g.kernel(s, 1))
	}
	return Block{data}
}

// motion copies all that a right covers if the stride is 1, and else some of it.
func (g *generator) motion(s scope, r right, toDevice bool, stride int) Stmt {
	m := &Motion{Var: r.v, ToDevice: toDevice}
	if array, ok := g.array(r); ok && r.v.Type.Form == Bare {
		skipped := g.below(min(stride, array.span))
		m.First = g.size(s, int(array.first.(Number))+skipped)
		m.Count = g.size(s, (array.span-skipped+stride-1)/stride)
		if stride > 1 {
			m.Stride = g.size(s, stride)
		}
	}
	return m
}

// deferred launches a kernel several times with nowait, and changes what is firstprivate in it after each launch.
func (g *generator) deferred(s scope) Block {
	changing := g.variable(Stack, Bare, Field{g.scalar(), pick(g, 0, 3, 40)})
	loop, inner, _ := g.loop(s, 2+g.below(2))
	// Nothing orders a deferred kernel's output. Only what it maps is ordered, since the host copies the rest at once.
	inner.where = inWork
	inner = inner.fixed(everything)
	c := g.kernel(inner.reading(changing), 1+g.below(2))
	c.Nowait = true
	order := g.variable(Stack, Bare, Field{Elem: g.language.word()})
	c.Clauses = append(c.Clauses, Clause{Kind: Depend, Var: order})
	inner = inner.constants()
	inner.where = onHost
	return Block{
		&Declare{Var: order}, &Declare{Var: changing}, &Fill{changing, 0},
		&Construct{Leaves: Taskgroup, Respelled: true, Body: Block{&Serial{loop, slices.Concat(Block{c}, g.fill(inner, changing))}}},
	}
}

// lambdas gives small kernels of which most differ only in a lambda that one template is given.
func (g *generator) lambdas(s scope) (b Block) {
	v := g.variable(Heap, Bare, Field{g.scalar(), 1 + g.below(70)})
	g.results, b = append(g.results, v), Block{&Fill{v, 0}}
	if g.chance(35) {
		b = append(b, g.kernel(s, 1))
	}
	var launches []Stmt
	for range 2 {
		loop := Loop{Index: g.constant(I32), Step: 1, Count: Size{Value: v.Type.count()}}
		inner := scope{where: inWork, runs: mostRuns, inFunc: true}.reading(loop.Index)
		g.fuel = g.below(2) * g.below(2)
		launches = append(launches, &Construct{
			Leaves: Target | Teams | Distribute | Parallel | For, Loops: []Loop{loop}, Respelled: true,
			Clauses: []Clause{{Kind: MapToFrom, Var: v}},
			Body:    g.statement(inner.with(right{v: v, mode: owns, first: Place{Var: loop.Index}, span: 1, fixed: true})),
		})
	}
	if g.chance(50) {
		return append(b, launches...)
	}
	return append(b, &If{g.condition(s), Block{launches[0]}, Block{launches[1]}})
}

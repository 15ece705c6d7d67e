package program

import "slices"

// body gives the code of one member of a construct: it sets the private copies, and writes all that is due.
func (g *generator) body(s scope, code func(scope) Block) Block {
	var b Block
	s.rights = slices.Clone(s.rights)
	for i, r := range s.rights {
		if r.unset {
			b = append(b, g.fill(s, r.v)...)
			s.rights[i].unset = false
		}
	}
	b = append(b, code(s)...)
	for _, r := range s.writable() {
		if r.due != nil && *r.due {
			b = append(b, g.write(s, r, g.expr(s, 2))...)
		}
	}
	for _, r := range s.rights {
		if r.scratch {
			b = append(b, g.passOn(s, r.v)...)
		}
	}
	return b
}

// block gives code for one strand.
func (g *generator) block(s scope) Block {
	b := g.statement(s)
	if g.fuel > 0 && g.chance(35) {
		b = append(b, g.statement(s)...)
	}
	return b
}

func (g *generator) statement(s scope) (b Block) {
	if g.fuel <= 0 || !slices.ContainsFunc(s.rights, func(r right) bool { return r.mode != reads }) {
		return g.anyWrite(s, g.expr(s, 2))
	}
	g.fuel--
	// The first level of parallelism matters most.
	forks := 3
	if s.limit > 0 || s.where == inTeams && !s.inFunc {
		forks = 14
	}
	openMP, synchronises, writes := s.where != inSimd, s.where.synchronises(), len(s.writable()) > 0
	g.choose(
		when(true, 2, func() { b = g.anyWrite(s, g.expr(s, 2)) }),
		when(true, 2, func() { b = Block{&If{Cond: g.condition(s), Then: g.block(s), Else: g.anyWrite(s, g.expr(s, 1))}} }),
		when(true, 2, func() { b = g.serial(s, g.block) }),
		when(writes, 4, func() { b = g.local(s, g.block) }),
		when(true, 5, func() { b = g.call(s, g.block) }),
		when(true, 3, func() { b = g.alias(s) }),
		when(writes && openMP && !s.inFunc && s.runs < 100, 2, func() { b = g.apply(s) }),
		when(writes && s.prints && s.where == alone, 1, func() { b = g.through(s, Print{g.expr(s, 1)}) }),
		when(openMP, forks, func() { b = g.withLocks(s, g.parallel) }),
		when(openMP, forks*2/3, func() {
			b = g.withLocks(s, g.loopOf(Parallel|For, Parallel|For, Parallel|For, Parallel|For|Simd, Parallel|GenericLoop))
		}),
		when(synchronises, 2, func() { b = g.loopOf(Simd, Simd, Taskloop, Taskloop, Taskloop|Simd)(s) }),
		when(synchronises, 3, func() { b = g.tasks(s) }),
		when(g.language == Fortran, 5, func() { b = g.elementwise(s) }),
	)
	return b
}

func (g *generator) anyWrite(s scope, value Expr) Block {
	writable := s.writable()
	if due := slices.IndexFunc(writable, func(r right) bool { return r.due != nil && *r.due && !r.scratch }); due >= 0 {
		return g.write(s, writable[due], value)
	}
	if len(writable) == 0 {
		return nil
	}
	return g.write(s, g.recent(writable), value)
}

// through writes a value that has an effect, which must not be found inside an atomic or under a lock.
func (g *generator) through(s scope, value Expr) Block {
	v := g.word()
	return slices.Concat(Block{&Declare{v, value}}, g.anyWrite(s, Place{Var: v}))
}

// write gives a statement that makes a variable depend on a value, and on what it held.
func (g *generator) write(s scope, r right, value Expr) Block {
	r.written()
	place := g.place(s, r)
	if r.mode == owns {
		if s.where.synchronises() && g.chance(10) {
			return g.ownAtomic(s, r, place, value)
		}
		if s.where.synchronises() && g.chance(15) {
			value = Binary{Add, value, OnDevice}
		}
		if g.chance(40) {
			return Block{&Update{Place: place, Op: g.language.mixer(place.Elem()), Value: value}}
		}
		return Block{&Assign{place, Binary{Add, Binary{Mul, place, Number(3)}, value}}}
	}
	update := &Update{Place: place, Op: r.op, Value: g.operand(r.op, value)}
	switch r.guard {
	case byAtomic:
		update.Atomic = pick(g, Relaxed, Relaxed, Relaxed, SeqCst)
	case byCritical:
		return Block{&Critical{r.name, Block{update}}}
	case byLock:
		return Block{&Locked{r.lock, g.lockStyle(), Block{update}}}
	}
	return Block{update}
}

// operand keeps a product from reaching 0, and a mask from reaching all or no bits too soon.
func (g *generator) operand(op Op, value Expr) Expr {
	switch op {
	case Mul:
		if g.language == Fortran {
			// Only 1 and -1 never overflow.
			return Binary{Sub, Binary{And, value, Number(2)}, Number(1)}
		}
		return Binary{Or, value, Number(1)}
	case And:
		return Binary{Or, value, Number(0xb5ad6b5a)}
	case Or:
		return Binary{And, value, Number(0x4a5294a5)}
	}
	return value
}

func (g *generator) lockStyle() LockStyle {
	if g.language == CPlusPlus {
		return pick(g, InPlace, InHelpers, InGuardObject, InGuardObject)
	}
	return pick(g, InPlace, InHelpers)
}

// ownAtomic updates a place that no other strand uses, so the old value is fixed too.
func (g *generator) ownAtomic(s scope, r right, place Place, value Expr) Block {
	v, old := g.word(), g.variable(Stack, Bare, Field{Elem: place.Elem()})
	return slices.Concat(Block{
		&Declare{v, value}, &Declare{Var: old},
		&Update{place, g.language.mixer(place.Elem()), Place{Var: v}, pick(g, Relaxed, SeqCst), old},
	}, g.write(s, r, Place{Var: old}))
}

func (g *generator) serial(s scope, code func(scope) Block) Block {
	loop, inner, _ := g.loop(s, g.count(s, 2, 2, 3, 4))
	return Block{&Serial{loop, code(inner)}}
}

// elements gives a statement for each of a variable's numbers.
func (g *generator) elements(s scope, v *Var, statement func(Place) Stmt) (b Block) {
	for i, f := range v.Type.Fields {
		if f.Len == 0 {
			b = append(b, statement(Place{Var: v, Field: i}))
			continue
		}
		loop := Loop{Index: g.constant(I32), Step: 1, Count: Size{Value: f.Len}}
		if f.Len > 3 {
			// Unrolled, it would cost more to compile than all else.
			loop.Count.Plus = s.zero
		}
		b = append(b, &Serial{loop, Block{statement(Place{v, i, Place{Var: loop.Index}})}})
	}
	return b
}

func (g *generator) fill(s scope, v *Var) Block {
	return g.elements(s, v, func(p Place) Stmt {
		if p.Index == nil {
			return &Assign{p, g.expr(s.hiding(v), 1)}
		}
		return &Assign{p, Binary{Add, g.expr(s.hiding(v), 0), product(p.Index, 7)}}
	})
}

// passOn makes some other variable depend on all of v.
func (g *generator) passOn(s scope, v *Var) Block {
	s = s.only(func(r right) bool { return r.v != v && !r.scratch })
	if v.Type.Scalar() {
		return g.anyWrite(s, Place{Var: v})
	}
	digest := Place{Var: g.variable(Stack, Bare, Field{Elem: g.language.word()})}
	return slices.Concat(Block{&Declare{digest.Var, Number(0)}},
		g.elements(s, v, func(p Place) Stmt { return &Assign{digest, Binary{Add, product(digest, 31), p}} }),
		g.anyWrite(s, digest))
}

// local declares a variable for some code, and passes on what that leaves in it.
func (g *generator) local(s scope, code func(scope) Block) Block {
	var v *Var
	g.choose(
		when(true, 6, func() { v = g.variable(Stack, Bare, Field{Elem: g.scalar()}) }),
		when(true, 4, func() { v = g.variable(Stack, Bare, Field{g.scalar(), g.count(s, 2, 3, 3, 5, 7, 8, 16, 40, 70)}) }),
		when(true, 2, func() { v = g.record(Stack, Struct) }),
		when(g.language == CPlusPlus, 3, func() { v = g.record(Stack, pick(g, Class, SelfPointing)) }),
		when(g.language == Fortran, 4, func() { v = g.record(Stack, pick(g, Initialised, Allocatables)) }),
	)
	mine := right{v: v, mode: owns, varying: true, due: new(true)}
	start := Block{&Declare{Var: v}}
	if v.Type.Form != Initialised {
		start = append(start, g.fill(s, v)...)
	}
	return slices.Concat(start, code(s.with(mine)), g.passOn(s, v))
}

func (g *generator) callStyle() CallStyle {
	if g.language == CPlusPlus {
		return pick(g, Direct, NotInlined, ThroughPointer, ByReference, Lambda, Lambda, LambdaToTemplate)
	}
	return pick(g, Direct, NotInlined, NotInlined, ThroughPointer)
}

func (g *generator) call(s scope, code func(scope) Block) Block {
	call, inner := &Call{Style: g.callStyle()}, s.fixed(everything)
	records := s.only(func(r right) bool {
		return r.mode != accumulates && r.whole() && r.v.Type.Record() && r.v.Home != Global
	}).rights
	if len(records) == 0 || g.chance(20) {
		call.Body = code(inner)
		return Block{call}
	}
	r := g.recent(records)
	call.Copy, call.Returns = r.v, r.mode == owns && !r.stays && g.chance(50)
	inner = inner.hiding(r.v).with(right{v: r.v, mode: owns, varying: true, fixed: true})
	if call.Body = code(inner); !call.Returns {
		call.Body = append(call.Body, g.passOn(inner, r.v)...)
	}
	return Block{call}
}

func (g *generator) alias(s scope) Block {
	v := g.recent(s.only(func(r right) bool { return r.mode != reads }).rights).v
	return Block{&Alias{v, Route(g.below(int(routes))), g.block(s.fixed(func(r right) bool { return r.v == v }))}}
}

// apply calls a function, which other places may call too.
func (g *generator) apply(s scope) Block {
	if len(g.funcs) == 0 {
		f := &Func{ID: g.id(), Param: g.word(), Result: g.variable(Stack, Bare, Field{Elem: g.language.word()}), Recursive: g.chance(30)}
		// It may be called from teams, and from inside a region.
		inner := scope{where: inTeams, runs: mostRuns / 5, inFunc: true}
		fuel := g.fuel
		g.fuel = 1
		f.Body = g.block(inner.reading(f.Param).with(right{v: f.Result, mode: owns}))
		g.funcs, g.fuel = append(g.funcs, f), fuel
	}
	return g.through(s, Apply{g.funcs[0], g.expr(s, 1)})
}

// withLocks may give a construct locks, and a local that its threads share.
func (g *generator) withLocks(s scope, code func(scope) Block) Block {
	inner := code
	if len(s.writable()) > 0 && g.chance(45) {
		inner = func(s scope) Block { return g.local(s, code) }
	}
	if s.locks != nil || !s.where.synchronises() || g.chance(70) {
		return inner(s)
	}
	s.locks = g.variable(Stack, pick(g, Locks, Locks, NestLocks), Field{Len: 2})
	return ifUsed(s.locks, inner(s))
}

// ifUsed declares locks or a table of addresses for a body that uses them.
func ifUsed(v *Var, body Block) Block {
	switch {
	case v == nil || v.Home == Global || !slices.Contains(body.Free(), v):
		return body
	case v.Type.Form == Addresses:
		return slices.Concat(Block{&Declare{Var: v}}, body)
	}
	return Block{&WithLocks{v, body}}
}

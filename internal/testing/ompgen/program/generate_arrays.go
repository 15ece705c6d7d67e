package program

// arrays narrows the rights that match to arrays of some length.
func (g *generator) arrays(s scope, least int, match func(right) bool) (all []right) {
	for _, r := range s.rights {
		if array, _ := g.array(r); match(r) && !r.unset && array.span >= least {
			all = append(all, array)
		}
	}
	return all
}

// run gives the first of count neighbours among the elements that a right covers.
func (g *generator) run(r right, count int) Place {
	return Place{r.v, r.field, sum(r.first, Number(g.below(r.span-count+1)))}
}

// total combines some elements, if the right is to an array.
func (g *generator) total(s scope, r right) Expr {
	array, isArray := g.array(r)
	if !isArray {
		return g.place(s, r)
	}
	count := g.count(s, array.span, array.span, 1+g.below(array.span))
	return Total{pick(g, Add, Add, Xor, Min, Max), g.run(array, count), count}
}

// elementwise gives an array assignment, if there is an array to assign. What it reads may overlap what it writes.
func (g *generator) elementwise(s scope) Block {
	owned := g.arrays(s, 2, func(r right) bool { return r.mode == owns })
	if len(owned) == 0 {
		return g.anyWrite(s, g.expr(s, 2))
	}
	r := g.recent(owned)
	r.written()
	e := &Elementwise{Index: g.constant(I32), Count: g.count(s, r.span, r.span, 2+g.below(r.span-1))}
	element := func(of right) Place {
		p := g.run(of, e.Count)
		if g.chance(20) {
			p.Index = Binary{Sub, sum(p.Index, Number(e.Count-1)), Place{Var: e.Index}}
		} else {
			p.Index = sum(p.Index, Place{Var: e.Index})
		}
		return p
	}
	readable := append(g.arrays(s, e.Count, func(r right) bool { return r.mode != accumulates }), r)
	e.Place = element(r)
	other := pick[Expr](g, element(pick(g, readable...)), element(pick(g, readable...)), Place{Var: e.Index})
	e.Value = Binary{Add, product(e.Place, 3), Binary{Xor, other, g.expr(s, 1)}}
	if g.chance(30) {
		e.Mask = Binary{Rem, element(pick(g, readable...)), Number(2 + g.below(2))}
	}
	return Block{e}
}

// workshare gives assignments whose work the threads share.
func (g *generator) workshare(t team) Block {
	s := t.worker().constants().with(t.shared...).only(func(r right) bool { return r.mode != accumulates })
	s.where = inSimd
	c := &Construct{Leaves: Workshare, Body: g.elementwise(s)}
	if g.chance(40) {
		c.Body = append(c.Body, g.anyWrite(s, g.expr(s, 1))...)
	}
	if g.chance(40) {
		c.Body = append(c.Body, g.elementwise(s)...)
	}
	return g.ended(c)
}

package program

import "slices"

// parts are what a statement holds directly.
type parts struct {
	exprs          []*Expr
	sizes          []*Size
	blocks         []*Block
	uses, declares []*Var
}

func (s *Declare) parts() parts { return parts{exprs: []*Expr{&s.Value}, declares: []*Var{s.Var}} }
func (s *Fill) parts() parts    { return parts{uses: []*Var{s.Var}} }
func (s *Show) parts() parts    { return parts{uses: []*Var{s.Var}} }
func (s *Scan) parts() parts    { return parts{uses: []*Var{s.Var}} }
func (*Barrier) parts() parts   { return parts{} }

func (s *Critical) parts() parts { return parts{blocks: []*Block{&s.Body}} }
func (s *Call) parts() parts     { return parts{blocks: []*Block{&s.Body}, uses: []*Var{s.Copy}} }
func (s *Alias) parts() parts    { return parts{blocks: []*Block{&s.Body}, uses: []*Var{s.Var}} }

func (s *Assign) parts() parts {
	return parts{exprs: []*Expr{&s.Value, &s.Place.Index}, uses: []*Var{s.Place.Var}}
}

func (s *Elementwise) parts() parts {
	return parts{exprs: []*Expr{&s.Value, &s.Mask, &s.Place.Index}, uses: []*Var{s.Place.Var}, declares: []*Var{s.Index}}
}

func (s *Update) parts() parts {
	return parts{exprs: []*Expr{&s.Value, &s.Place.Index}, uses: []*Var{s.Place.Var, s.Capture}}
}

func (s *If) parts() parts {
	return parts{exprs: []*Expr{&s.Cond}, blocks: []*Block{&s.Then, &s.Else}}
}

func (s *Serial) parts() parts {
	return parts{sizes: []*Size{&s.Loop.Count}, blocks: []*Block{&s.Body}, declares: []*Var{s.Loop.Index}}
}

func (s *Exchange) parts() parts {
	return parts{blocks: []*Block{&s.Body}, uses: []*Var{s.Var, s.Table}}
}

func (s *WithLocks) parts() parts {
	return parts{blocks: []*Block{&s.Body}, declares: []*Var{s.Var}}
}

func (s *Locked) parts() parts {
	return parts{exprs: []*Expr{&s.Lock.Index}, blocks: []*Block{&s.Body}, uses: []*Var{s.Lock.Var}}
}

func (s *Motion) parts() parts {
	return parts{sizes: []*Size{&s.First, &s.Count, &s.Stride}, uses: []*Var{s.Var}}
}

func (c *Construct) parts() parts {
	p := parts{
		exprs:  []*Expr{&c.If},
		sizes:  []*Size{&c.Teams, &c.Threads, &c.ThreadLimit, &c.Chunk, &c.DistChunk},
		blocks: []*Block{&c.Body},
	}
	for i := range c.Loops {
		p.sizes, p.declares = append(p.sizes, &c.Loops[i].Count), append(p.declares, c.Loops[i].Index)
	}
	for i := range c.Clauses {
		clause := &c.Clauses[i]
		p.exprs, p.sizes, p.uses = append(p.exprs, &clause.First), append(p.sizes, &clause.Len), append(p.uses, clause.Var)
	}
	return p
}

// walk visits each statement before those in it. It does not follow an Apply.
func (b Block) walk(visit func(Stmt)) {
	for _, s := range b {
		visit(s)
		for _, inner := range s.parts().blocks {
			inner.walk(visit)
		}
	}
}

func operands(e Expr) []Expr {
	switch e := e.(type) {
	case Place:
		return []Expr{e.Index}
	case Binary:
		return []Expr{e.X, e.Y}
	case Apply:
		return []Expr{e.Arg}
	case Print:
		return []Expr{e.Value}
	case Total:
		return []Expr{e.Place}
	}
	return nil
}

func walkExpr(e Expr, visit func(Expr)) {
	visit(e)
	for _, operand := range operands(e) {
		walkExpr(operand, visit)
	}
}

// Visit sees each statement and each expression in the block, and in the functions that it calls.
func (b Block) Visit(statement func(Stmt), expression func(Expr)) {
	b.walk(func(s Stmt) {
		statement(s)
		for _, e := range s.parts().exprs {
			walkExpr(*e, func(e Expr) {
				if apply, ok := e.(Apply); ok {
					apply.Func.Body.Visit(statement, expression)
				}
				expression(e)
			})
		}
	})
}

// Free gives the variables that the block uses and does not declare, in the order of their IDs.
func (b Block) Free() []*Var {
	var used, declared []*Var
	b.walk(func(s Stmt) {
		p := s.parts()
		used, declared = append(used, p.uses...), append(declared, p.declares...)
		for _, size := range p.sizes {
			used = append(used, size.Plus)
		}
		for _, e := range p.exprs {
			walkExpr(*e, func(e Expr) {
				if place, ok := e.(Place); ok {
					used = append(used, place.Var)
				}
			})
		}
	})
	used = slices.DeleteFunc(used, func(v *Var) bool { return v == nil || slices.Contains(declared, v) })
	slices.SortFunc(used, func(a, b *Var) int { return a.ID - b.ID })
	return slices.Compact(used)
}

// funcs gives the functions that the program calls. They call no others.
func (p *Program) funcs() []*Func {
	var all []*Func
	p.Body.walk(func(s Stmt) {
		for _, e := range s.parts().exprs {
			walkExpr(*e, func(e Expr) {
				if apply, ok := e.(Apply); ok && !slices.Contains(all, apply.Func) {
					all = append(all, apply.Func)
				}
			})
		}
	})
	return all
}

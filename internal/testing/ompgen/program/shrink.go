package program

import "slices"

// Shrink makes the program smaller, in place, until no single edit leaves one that is legal and still fails.
// fails sees only legal programs, with their answers.
func (p *Program) Shrink(memory Memory, fails func(Answer) bool) {
	// Whole statements go first, since each takes many lesser edits with it.
	for p.sweep(p.removals, memory, fails) || p.sweep(p.simplifications, memory, fails) {
	}
}

// sweep tries each edit of a list, and says whether it kept any. A trial is a build, so after each success it tries twice as many at once.
func (p *Program) sweep(list func() []edit, memory Memory, fails func(Answer) bool) (changed bool) {
	for start, wanted := 0, 1; ; {
		var undos []func()
		var latest Answer
		next := start
		for edits := list(); next < len(edits) && len(undos) < wanted; {
			undo := edits[next]()
			if answer, err := p.Interpret(memory); err == nil {
				undos, latest, edits = append(undos, undo), answer, list()
			} else {
				undo()
				next++
			}
		}
		if len(undos) == 0 {
			return changed
		}
		if fails(latest) {
			changed, start, wanted = true, next, 2*wanted
			continue
		}
		for _, undo := range slices.Backward(undos) {
			undo()
		}
		if wanted == 1 {
			start = next + 1
		}
		wanted = 1
	}
}

// An edit changes the tree, always towards a smaller one.
type edit func() (undo func())

func set[T any](at *T, value T) edit {
	return func() func() {
		old := *at
		*at = value
		return func() { *at = old }
	}
}

// reset gives the edit that makes a field zero, unless it is.
func reset[T comparable](at *T) []edit {
	var zero T
	if *at == zero {
		return nil
	}
	return []edit{set(at, zero)}
}

func without[S ~[]E, E any](list S, i int, instead ...E) S {
	return slices.Concat(list[:i], instead, list[i+1:])
}

// blocks gives every block, each before those in it.
func (p *Program) blocks() []*Block {
	all := []*Block{&p.Body}
	for _, f := range p.funcs() {
		all = append(all, &f.Body)
	}
	for i := 0; i < len(all); i++ {
		for _, s := range *all[i] {
			all = append(all, s.parts().blocks...)
		}
	}
	return all
}

func (p *Program) removals() []edit {
	var edits []edit
	for _, b := range p.blocks() {
		for i, s := range slices.Backward(*b) {
			if _, parts := s.(*Scan); !parts {
				edits = append(edits, set(b, without(*b, i)))
			}
			for _, inner := range unwrapped(s) {
				edits = append(edits, set(b, without(*b, i, inner...)))
			}
		}
	}
	return edits
}

// unwrapped gives what might stand in a statement's place.
func unwrapped(s Stmt) []Block {
	switch s := s.(type) {
	case *Serial:
		return []Block{slices.Concat(Block{&Declare{s.Loop.Index, Number(s.Loop.First)}}, s.Body)}
	case *Construct:
		if s.Leaves.Has(Target|Section) || s.InOrder || s.has(ScanReduction) {
			return nil
		}
		body := s.Body
		for _, l := range slices.Backward(s.Loops) {
			body = Block{&Serial{l, body}}
		}
		return []Block{body}
	}
	var bodies []Block
	for _, b := range s.parts().blocks {
		if len(*b) > 0 {
			bodies = append(bodies, *b)
		}
	}
	return bodies
}

func (p *Program) simplifications() []edit {
	var edits []edit
	for _, f := range p.funcs() {
		edits = append(edits, reset(&f.Recursive)...)
	}
	for _, b := range p.blocks() {
		for _, s := range *b {
			edits = append(edits, plainer(s)...)
			for _, size := range s.parts().sizes {
				if edits = append(edits, reset(&size.Plus)...); size.Value > 4 {
					edits = append(edits, set(&size.Value, 2))
				}
			}
			for _, e := range s.parts().exprs {
				if _, literal := (*e).(Number); literal || *e == nil {
					continue
				}
				edits = append(edits, set[Expr](e, Number(1)))
				for _, operand := range operands(*e) {
					if _, literal := operand.(Number); !literal && operand != nil {
						edits = append(edits, set(e, operand))
					}
				}
			}
		}
	}
	return edits
}

// plainer gives the edits that take an option from a statement.
func plainer(s Stmt) []edit {
	switch s := s.(type) {
	case *Update:
		return reset(&s.Capture)
	case *Elementwise:
		return reset(&s.Mask)
	case *Call:
		return slices.Concat(reset(&s.Copy), reset(&s.Returns))
	case *Alias:
		return reset(&s.Route)
	case *Exchange:
		return reset(&s.Route)
	case *Locked:
		return reset(&s.Style)
	case *Construct:
		edits := slices.Concat(reset(&s.If), reset(&s.Schedule), reset(&s.DistChunk), reset(&s.ThreadLimit), reset(&s.Nowait), reset(&s.Respelled))
		if s.Leaves.Has(Simd) && s.Leaves.Has(For|Taskloop) && s.Schedule != SimdStatic {
			edits = append(edits, set(&s.Leaves, s.Leaves&^Simd))
		}
		for i, clause := range s.Clauses {
			if clause.Kind != ScanReduction {
				edits = append(edits, set(&s.Clauses, without(s.Clauses, i)))
			}
		}
		return edits
	}
	return nil
}

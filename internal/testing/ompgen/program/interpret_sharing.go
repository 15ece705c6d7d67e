package program

import (
	"iter"
	"slices"
)

func (s strand) construct(c *Construct) {
	switch {
	case c.Leaves.Has(Target):
		s.target(c)
	case c.Leaves == TargetData:
		s.withMaps(c.Clauses, s, func(strand) { s.run(c.Body) })
	default:
		s.share(c, c.Leaves)
	}
}

// mayStart says whether a construct with these leaves may be closely nested here.
func (c context) mayStart(leaves Leaves) bool {
	switch leaves & -leaves {
	case Teams:
		return c == alone
	case Distribute:
		return c == inTeams
	case Parallel:
		return c != inSimd && c != onHost
	case Masked, Single, Sections, For, Workshare:
		return c == alone || c == inParallel
	case Taskgroup:
		return c == onHost || c.synchronises()
	}
	return c.synchronises()
}

// share runs a construct, less its target leaf.
func (s strand) share(c *Construct, leaves Leaves) {
	require(s.where.mayStart(leaves) && leaves != Section, "a construct is where none may be")
	if c.If != nil {
		s.evaluate(c.If)
	}
	if leaves.Has(Teams) {
		s.teams, s.limit = c.Teams.Value, c.ThreadLimit.Value
	}
	if leaves.Has(Parallel) {
		require(!c.Exact || c.If == nil && c.Threads.Value > 0 && c.Threads.Value <= s.limit, "a region may get fewer threads than it needs")
		s.limit, s.thread, s.threads, s.reducing = 0, unknown, 0, nil
		if c.Exact {
			s.threads = c.Threads.Value
		}
	}
	switch {
	case len(c.Loops) > 0 || leaves.Has(Sections):
		s.divide(c, leaves)
	case leaves == Teams:
		league := &region{size: c.Teams.Value}
		require(league.size > 0, "the number of teams is open")
		for team := range league.size {
			member := s.join(league, team)
			member.team, member.where = team, inTeams
			member.privately(c, c.Body, false)
		}
	case leaves == Parallel:
		s.parallel(c)
	case leaves == Single || leaves == Workshare:
		s.single(c)
	case leaves == Masked:
		require(c.Filter == 0 || s.threads > 0, "the filter's thread may not exist")
		if s.where = inWork; s.member() == c.Filter {
			s.run(c.Body)
		}
	case leaves == Ordered:
		require(len(s.path) > 0, "ordered is outside a loop")
		s.withTop(func(f *frame) { f.chain = &s.combining }).run(c.Body)
	case leaves == Taskgroup:
		if s.where != onHost {
			s.where = inWork
		}
		s.reduceTasks(c).join(&region{waitsForTasks: true}, 0).run(c.Body)
	case leaves == Task:
		s.thread, s.where = unknown, inWork
		s.spawn(c).privately(c, c.Body, false)
	}
}

func (s strand) join(r *region, member int) strand {
	s.path = append(slices.Clip(s.path), frame{region: r, member: member, unit: unit{0, member}})
	return s
}

func (s strand) withTop(change func(*frame)) strand {
	s.path = slices.Clone(s.path)
	change(&s.path[len(s.path)-1])
	return s
}

// member gives the strand's number among those that meet a worksharing construct.
func (s strand) member() int {
	if len(s.path) == 0 {
		return 0
	}
	return s.path[len(s.path)-1].member
}

// spawn gives the strand of a task, which runs at once but is ordered only by its dependences.
func (s strand) spawn(c *Construct) strand {
	require(len(s.path) > 0 && s.path[len(s.path)-1].region.waitsForTasks, "nothing waits for a task")
	s.serial++
	return s.withTop(func(f *frame) {
		f.unit = unit{s.serial, 0}
		for _, clause := range c.Clauses {
			if clause.Kind == Depend {
				f.chain = &s.find(clause.Var).cells[0]
			}
		}
	})
}

func (s strand) reduceTasks(c *Construct) strand {
	for _, clause := range c.Clauses {
		if clause.Kind == TaskReduction || clause.Kind == ReductionForTasks {
			s.reducing = append(slices.Clip(s.reducing), s.find(clause.Var))
		}
	}
	return s
}

// parallel runs each thread in turn up to its next barrier. Two stand for any number.
func (s strand) parallel(c *Construct) {
	team := &region{size: 2, waitsForTasks: c.has(ReductionForTasks)}
	if c.Exact {
		team.size = s.threads
	}
	team.offered = make([]*storage, team.size)
	var threads []func() (struct{}, bool)
	for number := range team.size {
		next, stop := iter.Pull(func(yield func(struct{}) bool) {
			thread, stopped := s.reduceTasks(c).join(team, number), false
			thread.where, thread.wait = inParallel, func() {
				stopped = !yield(struct{}{})
				require(!stopped, "another thread has failed")
			}
			defer func() {
				if stopped {
					_ = recover() // The other thread's error is the one to report.
				}
			}()
			if c.Exact {
				thread.thread = number
			}
			thread.privately(c, c.Body, false)
		})
		defer stop()
		threads = append(threads, next)
	}
	for waiting := team.size; waiting > 0; {
		waiting = 0
		for _, next := range threads {
			if _, waits := next(); waits {
				waiting++
			}
		}
		require(waiting == 0 || waiting == team.size, "some threads miss a barrier")
		s.time++
		team.barrier = s.time
	}
}

func (s strand) barrier() {
	require(s.where == alone || s.where == inParallel, "a barrier is where none may be")
	if s.wait != nil {
		s.wait()
	}
}

// borrow calls use, between two barriers, with another thread's instance of a variable.
func (s strand) borrow(v *Var, thread int, use func(*storage)) {
	require(s.where == inParallel, "a barrier is where none may be")
	offered := s.path[len(s.path)-1].region.offered
	offered[s.member()] = s.find(v)
	s.barrier()
	use(offered[thread])
	s.barrier()
}

func (s strand) single(c *Construct) {
	if s.member() == 0 {
		one := s
		one.thread, one.where = unknown, inWork
		if s.where == inParallel {
			s.serial++
			one = one.withTop(func(f *frame) { f.unit = unit{s.serial, 0} })
		}
		one.run(c.Body)
	}
	for _, clause := range c.Clauses {
		s.borrow(clause.Var, 0, func(from *storage) {
			require(from.depth == len(s.path), "v%d is not private", clause.Var.ID)
			s.copyAll(s.find(clause.Var), from)
		})
	}
	if !c.Nowait {
		s.barrier()
	}
}

// divide runs iterations or sections. The first member runs them all, in order, but each as a unit of its own with
// private copies of its own, so that what holds here holds under every schedule.
func (s strand) divide(c *Construct, leaves Leaves) {
	first := leaves & -leaves
	worksharing := first == Distribute || first == For || first == Sections
	if !worksharing || s.member() == 0 {
		s.units(c, leaves, worksharing && s.where != alone && (s.where == inParallel || s.path[len(s.path)-1].region.size > 1))
	}
	if (first == For || first == Sections) && !c.Nowait {
		s.barrier()
	}
}

func (s strand) units(c *Construct, leaves Leaves, amongMembers bool) {
	count := c.iterations()
	if leaves.Has(Sections) {
		count = len(c.Body)
	}
	s.serial++
	id, own := s.serial, &region{}
	if leaves == For && c.Schedule == Static {
		// Such loops of one length and chunk give a thread the same iterations.
		id = -(count<<16 + c.Chunk.Value)
	}
	inner := s
	inner.where = inWork
	if leaves.Has(Simd | GenericLoop) {
		inner.where = inSimd
	}
	var scanned, stepped []*storage
	for _, clause := range c.Clauses {
		switch clause.Kind {
		case ScanReduction:
			running := s.copyAll(s.allocate(clause.Var), s.find(clause.Var))
			running.unchecked = true
			inner, scanned = inner.bind(running), append(scanned, running)
		case Linear:
			stepped = append(stepped, s.copyAll(s.allocate(clause.Var), s.find(clause.Var)))
		case Lastprivate, ConditionalLastprivate:
			s.touch(s.find(clause.Var), 0, true).defined = false
			s.find(clause.Var).cells[0].writes = nil
		}
	}
	for k := range count {
		u := inner.pin(c, leaves, k)
		if amongMembers {
			u = u.withTop(func(f *frame) { f.unit = unit{id, k} })
		}
		if !amongMembers || leaves.Has(Parallel|Simd) {
			u = u.join(own, k)
		}
		body := c.Body
		if leaves.Has(Sections) {
			section, ok := c.Body[k].(*Construct)
			require(ok && section.Leaves == Section, "sections holds more than sections")
			body = section.Body
		}
		u.iteration(c.Loops, k).linearly(c, stepped, func(u strand) { u.privately(c, body, k == count-1) })
	}
	for _, running := range slices.Concat(scanned, stepped) {
		s.copyAll(s.find(running.of), running)
	}
}

// linearly runs an iteration with its own copy of each linear variable, to which it must add the step.
func (s strand) linearly(c *Construct, stepped []*storage, iteration func(strand)) {
	for _, in := range stepped {
		s = s.define(in.of, in.cells[0].value)
	}
	iteration(s)
	for _, in := range stepped {
		clause := c.Clauses[slices.IndexFunc(c.Clauses, func(cl Clause) bool { return cl.Var == in.of && cl.Kind == Linear })]
		in.cells[0].value += int64(clause.Len.Value)
		require(s.load(s.find(in.of), 0) == in.cells[0].value, "v%d is not linear", in.of.ID)
	}
}

// pin sets the team and the thread of iteration k, where the schedule fixes them.
func (s strand) pin(c *Construct, leaves Leaves, k int) strand {
	if leaves.Has(Distribute) || leaves.Has(Teams) {
		s.team = unknown
		if chunk := c.DistChunk.Value; chunk > 0 {
			if s.teams > 0 {
				s.team = k / chunk % s.teams
			}
			k %= chunk
		}
	}
	if s.thread = unknown; s.threads > 0 && c.pinsThreads() {
		s.thread = k / c.Chunk.Value % s.threads
	}
	return s
}

// privately runs a body with the private copies that a construct's clauses ask for.
func (s strand) privately(c *Construct, body Block, last bool) {
	inner := s
	for _, clause := range c.Clauses {
		switch clause.Kind {
		case Private, Lastprivate, ConditionalLastprivate:
			// One copy may serve several iterations or sections, so only the first would find its default values.
			if len(c.Loops) > 0 || c.Leaves.Has(Sections) {
				inner = inner.bind(s.allocate(clause.Var))
			} else {
				inner = inner.bind(s.create(clause.Var))
			}
		case Firstprivate:
			inner = inner.bind(s.copyAll(s.allocate(clause.Var), s.find(clause.Var)))
		case Reduction, InReduction:
			require(clause.Kind == Reduction || slices.Contains(s.reducing, s.find(clause.Var)), "no task reduction has v%d", clause.Var.ID)
			partial := s.allocate(clause.Var).keepOnly(s.section(clause))
			partial.partial = true
			inner = inner.bind(partial)
		}
	}
	inner.run(body)
	s.lock = &s.combining
	for _, clause := range c.Clauses {
		switch clause.Kind {
		case Lastprivate, ConditionalLastprivate:
			if mine := inner.find(clause.Var); clause.Kind == Lastprivate && last || clause.Kind != Lastprivate && mine.cells[0].defined {
				s.copyAll(s.find(clause.Var), mine)
			}
		case Reduction, InReduction:
			for i, part := range inner.find(clause.Var).cells {
				if part.defined {
					s.combine(s.find(clause.Var), i, clause.Op, part.value)
				} else if !part.absent {
					s.touch(s.find(clause.Var), i, true)
				}
			}
		}
	}
}

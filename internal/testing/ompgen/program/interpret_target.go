package program

import "slices"

// A mapping is a variable's copy on the device, of the cells from first up to end.
type mapping struct {
	device           *storage
	first, end, refs int
}

// global makes a variable that is always mapped.
func (s strand) global(v *Var) *storage {
	zeros := func() *storage {
		in := s.allocate(v)
		for i := range in.cells {
			in.cells[i].defined = true
		}
		return in
	}
	host := zeros()
	m := &mapping{device: host, end: len(host.cells), refs: 1}
	if s.memory == Separate {
		m.device = zeros()
	}
	s.mapped[host] = m
	return host
}

func (s strand) section(c Clause) (first, end int) {
	if c.First == nil {
		return 0, c.Var.Type.count()
	}
	first = int(s.evaluate(c.First))
	require(c.Len.Value > 0 && first+c.Len.Value <= c.Var.Type.count(), "a section of v%d is out of bounds", c.Var.ID)
	return first, first + c.Len.Value
}

// withMaps runs body while the map clauses among these hold. Its strand sees the device's copies.
func (s strand) withMaps(clauses []Clause, inner strand, body func(strand)) {
	if len(clauses) == 0 {
		body(inner)
		return
	}
	c := clauses[0]
	if !c.Kind.Maps() {
		s.withMaps(clauses[1:], inner, body)
		return
	}
	host := s.find(c.Var)
	first, end := s.section(c)
	m := s.mapped[host]
	if m == nil {
		m = &mapping{device: host, first: first, end: end}
		if s.memory == Separate {
			m.device = s.allocate(c.Var).keepOnly(first, end)
			m.device.depth = host.depth
		}
		s.mapped[host] = m
	}
	require(m.first <= first && end <= m.end, "v%d is partly mapped", c.Var.ID)
	transfer := func(to, from *storage, kind ClauseKind) {
		for i := first; i < end && (c.Kind == kind || c.Kind == MapToFrom) && (m.refs == 0 || c.Always); i++ {
			s.copyCell(to, from, i)
		}
	}
	transfer(m.device, host, MapTo)
	m.refs++
	s.withMaps(clauses[1:], inner.bind(m.device), body)
	m.refs--
	transfer(host, m.device, MapFrom)
	if m.refs == 0 {
		delete(s.mapped, host)
	}
}

func (s strand) move(m *Motion) {
	from := s.find(m.Var)
	present := s.mapped[from]
	require(present != nil, "v%d is updated while it is not mapped", m.Var.ID)
	to := present.device
	if !m.ToDevice {
		to, from = from, to
	}
	if m.Count.Value == 0 {
		s.copyAll(to, from)
	}
	for k := range m.Count.Value {
		i := m.First.Value + k*max(m.Stride.Value, 1)
		require(i < len(to.cells), "an update of v%d is out of bounds", m.Var.ID)
		s.copyCell(to, from, i)
	}
}

// target runs a kernel. What is firstprivate is copied at once, even if the rest is deferred.
func (s strand) target(c *Construct) {
	s.launches++
	clauses := slices.Clone(c.Clauses)
	var captured []*storage
	for _, v := range (Block{c}).Free() {
		switch {
		case c.Leaves == Target && c.Names(v, Private):
			captured = append(captured, s.create(v))
		case c.Names(v, MapToFrom, MapTo, MapFrom, MapAlloc, Private):
		case c.Names(v, Firstprivate) || v.Type.Scalar() && v.Home != Global && !c.Names(v, Reduction, ReductionForTasks, Lastprivate, ConditionalLastprivate):
			captured = append(captured, s.copyAll(s.allocate(v), s.find(v)))
		default:
			require(v.Home != Heap && v.Type.Form != Pointers, "v%d needs a map clause", v.ID)
			sectioned := func(cl Clause) bool { return cl.Var == v && cl.First != nil }
			require(!slices.ContainsFunc(c.Clauses, sectioned), "a section of v%d needs a map clause", v.ID)
			clauses = append(clauses, Clause{Kind: MapToFrom, Var: v})
		}
	}
	for _, reduced := range c.Clauses {
		first, end := s.section(reduced)
		for _, mapped := range c.Clauses {
			if reduced.Kind.Reduces() && mapped.Kind.Maps() && mapped.Var == reduced.Var {
				from, to := s.section(mapped)
				require(from <= first && end <= to, "v%d is reduced outside its map", mapped.Var.ID)
			}
		}
	}
	if c.Nowait {
		s = s.spawn(c)
	}
	device := s
	device.variables, device.where, device.limit = nil, alone, threadsForSure
	if c.ThreadLimit.Value > 0 {
		device.limit = c.ThreadLimit.Value
	}
	for _, in := range captured {
		device = device.bind(in)
	}
	s.withMaps(clauses, device, func(device strand) {
		if c.Leaves == Target {
			device.run(c.Body)
		} else {
			device.share(c, c.Leaves&^Target)
		}
	})
}

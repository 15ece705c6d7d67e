package program

import (
	"fmt"
	"slices"
	"strings"
)

// An Answer is what a program must do.
type Answer struct {
	Output   string
	Launches int
}

// A Memory is how a device's memory relates to the host's.
type Memory int

const (
	// Separate is as on all of offcc's devices.
	Separate Memory = iota
	// Unified is as when regions fall back to the host, where mapping copies nothing.
	Unified
)

// Interpret works out the answer by OpenMP's rules. It gives an error for a program that has none: one with a race, a read
// of an unspecified value, an access out of bounds, a construct where none may be, or a barrier that some threads miss.
func (p *Program) Interpret(memory Memory) (answer Answer, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case illegal:
			err = r
		default:
			panic(r)
		}
	}()
	m := &machine{language: p.Language, memory: memory, mapped: map[*storage]*mapping{}}
	s := strand{machine: m, thread: unknown, team: unknown}
	s = s.define(p.Zero, 0)
	for _, v := range p.Body.Free() {
		if v != p.Zero {
			require(v.Home == Global, "v%d is not declared", v.ID)
			s = s.bind(s.global(v))
		}
	}
	for _, f := range p.funcs() {
		for _, v := range f.Body.Free() {
			require(v == f.Param || v == f.Result, "v%d is not declared", v.ID)
		}
	}
	s.run(p.Body)
	return Answer{m.output.String(), m.launches}, nil
}

type illegal struct{ error }

func refuse(format string, args ...any) { panic(illegal{fmt.Errorf(format, args...)}) }

func require(holds bool, format string, args ...any) {
	if !holds {
		refuse(format, args...)
	}
}

// A machine is the state of one run.
type machine struct {
	language Language
	memory   Memory
	mapped   map[*storage]*mapping
	output   strings.Builder
	launches int
	// time advances at each barrier, and serial with each construct that makes units.
	time, serial int
	// These serve only as identities of locks.
	criticals [criticalNames]cell
	combining cell
}

const (
	unknown       = -1
	criticalNames = 3
)

// A strand is one line of execution. It is passed by value, so what a statement changes in it ends with its scope.
type strand struct {
	*machine
	variables *binding
	path      []frame
	where     context
	// thread and team are unknown, and their counts 0, where OpenMP leaves them open.
	thread, threads, team, teams int
	// limit is how many threads a parallel region is sure to get.
	limit int
	// wait is nil outside a parallel region.
	wait func()
	// reducing has the variables that tasks may reduce into.
	reducing []*storage
	atomic   bool
	lock     *cell
}

type binding struct {
	*storage
	outer *binding
}

func (s strand) bind(in *storage) strand {
	s.variables = &binding{in, s.variables}
	return s
}

func (s strand) define(v *Var, value int64) strand {
	in := s.allocate(v)
	s.store(in, 0, value)
	return s.bind(in)
}

func (s strand) find(v *Var) *storage {
	b := s.variables
	for b != nil && b.of != v {
		b = b.outer
	}
	require(b != nil, "v%d is not in scope", v.ID)
	return b.storage
}

func (s strand) locate(p Place) (*storage, int) {
	index := 0
	if p.Index != nil {
		index = int(s.evaluate(p.Index))
	}
	require(index < p.Var.Type.Fields[p.Field].Count(), "v%d is used out of bounds", p.Var.ID)
	return s.find(p.Var), p.Var.Type.offset(p.Field) + index
}

func (s strand) evaluate(e Expr) uint32 {
	switch e := e.(type) {
	case Number:
		return uint32(e)
	case Place:
		return e.Elem().widen(s.load(s.locate(e)))
	case Binary:
		return uint32(e.Op.apply(int64(s.evaluate(e.X)), int64(s.evaluate(e.Y))))
	case Query:
		value := [...]int{s.thread, s.threads - 1, s.team, s.teams - 1, 1}[e]
		require(value != unknown && (s.where.synchronises() || s.where == inTeams && (e == TeamNum || e == NumTeams)), "a query has no fixed answer")
		switch {
		case e == NumThreads || e == NumTeams:
			value++
		case e == OnDevice && s.memory == Unified:
			value = 0
		}
		return uint32(value)
	case Apply:
		return s.apply(e.Func, s.evaluate(e.Arg))
	case Print:
		require(s.where == alone && len(s.path) == 0, "output has no fixed order")
		line := fmt.Sprintln(s.evaluate(e.Value))
		s.output.WriteString(line)
		return uint32(len(line))
	case Total:
		return s.total(e)
	}
	panic(fmt.Sprintf("an expression is a %T", e))
}

func (s strand) apply(f *Func, arg uint32) uint32 {
	inner := s.define(f.Param, int64(arg)).define(f.Result, int64(arg))
	inner.run(f.Body)
	result := inner.evaluate(Place{Var: f.Result})
	if f.Recursive && arg%4 != 0 {
		result += s.apply(f, arg-1)
	}
	return result
}

func (s strand) run(b Block) {
	for _, stmt := range b {
		if d, ok := stmt.(*Declare); !ok {
			s.execute(stmt)
		} else if d.Value != nil {
			s = s.define(d.Var, d.Var.Type.Fields[0].Elem.narrow(s.evaluate(d.Value)))
		} else {
			s = s.bind(s.create(d.Var))
		}
	}
}

func (s strand) execute(stmt Stmt) {
	switch stmt := stmt.(type) {
	case *Fill:
		for i, f := range stmt.Var.Type.Fields {
			for k := range f.Count() {
				s.store(s.find(stmt.Var), stmt.Var.Type.offset(i)+k, f.Elem.narrow((stmt.Seed+uint32(i+k))*FillFactor>>8))
			}
		}
	case *Show:
		for i := range stmt.Var.Type.Fields {
			fmt.Fprintf(&s.output, "v%d %08x\n", stmt.Var.ID, s.hash(s.find(stmt.Var), i))
		}
	case *Assign:
		value := stmt.Place.Elem().narrow(s.evaluate(stmt.Value))
		in, i := s.locate(stmt.Place)
		s.store(in, i, value)
	case *Elementwise:
		s.elementwise(stmt)
	case *Update:
		s.update(stmt)
	case *If:
		if s.evaluate(stmt.Cond) != 0 {
			s.run(stmt.Then)
		} else {
			s.run(stmt.Else)
		}
	case *Serial:
		for k := range stmt.Loop.Count.Value {
			s.iteration([]Loop{stmt.Loop}, k).run(stmt.Body)
		}
	case *Call:
		inner := s
		if stmt.Copy != nil {
			inner = s.bind(s.copyAll(s.allocate(stmt.Copy), s.find(stmt.Copy)))
		}
		inner.run(stmt.Body)
		if stmt.Copy != nil && stmt.Returns {
			s.copyAll(s.find(stmt.Copy), inner.find(stmt.Copy))
		}
	case *Alias:
		s.run(stmt.Body)
	case *Exchange:
		require(s.wait != nil && s.threads > 0, "an exchange needs a known team")
		s.borrow(stmt.Var, (s.thread+1)%s.threads, func(next *storage) { s.bind(next).run(stmt.Body) })
	case *WithLocks:
		require(s.where.synchronises(), "a lock is made where none may be")
		s.bind(s.allocate(stmt.Var)).run(stmt.Body)
	case *Critical:
		s.hold(&s.criticals[stmt.Name], stmt.Body, inWork)
	case *Locked:
		in, i := s.locate(stmt.Lock)
		s.hold(&in.cells[i], stmt.Body, s.where)
	case *Barrier:
		s.barrier()
	case *Scan: // Its loop's iterations run in order.
	case *Motion:
		s.move(stmt)
	case *Construct:
		s.construct(stmt)
	}
}

func (s strand) update(u *Update) {
	value := u.Place.Elem().narrow(s.evaluate(u.Value))
	in, i := s.locate(u.Place)
	if u.Capture != nil {
		s.store(s.find(u.Capture), 0, s.load(in, i))
	}
	s.atomic = u.Atomic != NotAtomic
	require(!s.atomic || s.where.synchronises(), "an atomic is where none may be")
	s.combine(in, i, u.Op, value)
}

// hold runs a body under a lock. Threads change places only at barriers, so one that finds the lock held would deadlock.
func (s strand) hold(lock *cell, body Block, where context) {
	require(s.where.synchronises() && lock.value == 0, "a lock can't be taken")
	s.lock, s.where, lock.value = lock, where, 1
	s.run(body)
	lock.value = 0
}

// iteration binds the indices of a nest of loops for its kth iteration.
func (s strand) iteration(loops []Loop, k int) strand {
	for _, l := range slices.Backward(loops) {
		s = s.define(l.Index, int64(l.First+k%l.Count.Value*l.Step))
		k /= l.Count.Value
	}
	return s
}

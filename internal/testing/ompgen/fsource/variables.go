package fsource

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/testing/ompgen/program"
)

// A use is a set of things that a program does with a variable, each of which rules out some spellings.
type use uint

const (
	// ranged is for a run of elements, which must lie along one dimension.
	ranged use = 1 << iota
	// sectioned is for a section in a clause, which must have no gaps.
	sectioned
	// copied is for private copies. Those of a pointer have no target of their own.
	copied
	// broadcast is for copyprivate, which flang refuses for the variable of a BLOCK.
	broadcast
	addressed
	// outlived is for a task that may outlive its procedure, and so a dummy's descriptor.
	outlived
)

func usesIn(p *program.Program) map[*program.Var]use {
	uses := map[*program.Var]use{}
	mark := func(s program.Stmt, how use) {
		for _, v := range (program.Block{s}).Free() {
			uses[v] |= how
		}
	}
	p.Body.Visit(func(s program.Stmt) {
		switch s := s.(type) {
		case *program.Elementwise:
			mark(s, ranged)
		case *program.Motion:
			if s.Count.Value > 0 && s.Count.Value < s.Var.Type.Fields[0].Len {
				uses[s.Var] |= ranged
			}
		case *program.Alias:
			uses[s.Var] |= addressed
		case *program.Exchange:
			uses[s.Var] |= addressed
		case *program.Call:
			if slices.ContainsFunc(s.Body, func(s program.Stmt) bool { c, ok := s.(*program.Construct); return ok && c.Leaves == program.Task }) {
				mark(s, outlived)
			}
		case *program.Construct:
			for _, clause := range s.Clauses {
				uses[clause.Var] |= useBy(clause)
			}
		}
	}, func(e program.Expr) {
		if t, ok := e.(program.Total); ok && t.Count < t.Place.Var.Type.Fields[t.Place.Field].Len {
			uses[t.Place.Var] |= ranged
		}
	})
	return uses
}

func useBy(clause program.Clause) (how use) {
	switch clause.Kind {
	case program.Copyprivate:
		how = copied | broadcast
	case program.Private, program.Firstprivate, program.Lastprivate, program.Linear:
		how = copied
	}
	if clause.First != nil {
		how |= ranged | sectioned
	}
	return how
}

// A class is how an array is declared.
type class int

const (
	explicitShape class = iota
	automatic
	assumedShape
	allocatable
	pointer
	// associated is a name that ASSOCIATE gives, which no clause may list.
	associated
)

// A spelling is how a scope reaches a variable.
type spelling struct {
	name  string
	class class
	// lower is the lower bound of each dimension.
	lower int
	// gaps says that the array is not simply contiguous, so that passing it as explicit-shape might copy it.
	gaps bool
	// inModule marks a global that all procedures see. A private copy of it is not.
	inModule bool
	// shared says that all the threads of the innermost region share it, and so does a task that does not list it.
	shared bool
}

var scalars = map[program.Scalar]struct{ name, suffix string }{
	program.I8: {"integer(1)", "i8"}, program.I16: {"integer(2)", "i16"}, program.I32: {"integer", "i32"},
	program.I64: {"integer(8)", "i64"}, program.Wide: {"integer(8)", "wide"}, program.F32: {"real", "f32"}, program.F64: {"real(8)", "f64"},
	program.Logical: {"logical", "logical"}, program.C32: {"complex", "c32"}, program.C64: {"complex(8)", "c64"},
}

func local(v *program.Var) string { return fmt.Sprint("v", v.ID) }

func hasComponents(t *program.Type) bool { return t.Record() || t.Form == program.Pointers }

func isArray(t *program.Type) bool { return !hasComponents(t) && t.Fields[0].Len > 0 }

func (m *module) lowerBound(id int) int { return []int{1, 1, 1, 0, 0, -3, 5}[m.choice("lower", id, 7)] }

// extents gives an array's shape.
func (m *module) extents(v *program.Var) []int {
	if !isArray(v.Type) {
		return nil
	}
	length := v.Type.Fields[0].Len
	if v.Type.Form != program.Bare || m.choice("rank", v.ID, 5) < 3 {
		return []int{length}
	}
	rows := []int{1, length}[m.choice("rows", v.ID, 2)]
	for n := 2; n < length && n < 6 && m.uses[v]&ranged == 0; n++ {
		if length%n == 0 {
			rows = n
		}
	}
	return []int{rows, length / rows}
}

// dimensions gives a list in parentheses with a text for each extent, or nothing for a scalar.
func dimensions(extents []int, text func(extent int) string) string {
	var list []string
	for _, extent := range extents {
		list = append(list, text(extent))
	}
	if list == nil {
		return ""
	}
	return "(" + strings.Join(list, ", ") + ")"
}

func bounds(lower int, extents ...int) string {
	return dimensions(extents, func(extent int) string { return fmt.Sprintf("%d:%d", lower, lower+extent-1) })
}

func (m *module) typeName(t *program.Type) string {
	switch t.Form {
	case program.Bare:
		return scalars[t.Fields[0].Elem].name
	case program.Locks, program.NestLocks:
		return "integer(omp_" + lockName(t) + "_kind)"
	case program.Addresses:
		return "integer(8)"
	}
	return "type(" + m.record(t) + ")"
}

// onHeap says whether a component must be allocated.
func onHeap(t *program.Type, f program.Field) bool {
	return f.Len > 0 && (t.Form == program.Pointers || t.Form == program.Allocatables)
}

func (m *module) record(t *program.Type) string {
	name := fmt.Sprint("t", t.ID)
	return m.once(name, func() {
		fmt.Fprintf(&m.top, "  type %s\n", name)
		for i, f := range t.Fields {
			attribute, rest := "", ""
			switch {
			case t.Form == program.Pointers && m.choice("components", t.ID, 2) == 0:
				attribute, rest = ", pointer", "(:)"
			case onHeap(t, f):
				attribute, rest = ", allocatable", "(:)"
			case f.Len > 0:
				rest = bounds(m.lowerBound(t.ID+i), f.Len)
			}
			if t.Form == program.Initialised {
				rest += " = " + narrowed(f.Elem, literal(t.Default(i)))
			}
			fmt.Fprintf(&m.top, "    %s%s :: f%d%s\n", scalars[f.Elem].name, attribute, i, rest)
		}
		m.top.WriteString("  end type\n")
	})
}

// constructor gives a record whose fields each have the value that a function gives.
func (m *module) constructor(t *program.Type, field func(int) string) string {
	var values []string
	for i := range t.Fields {
		values = append(values, field(i))
	}
	return m.record(t) + "(" + strings.Join(values, ", ") + ")"
}

func (m *module) zeros(t *program.Type) string {
	switch {
	case hasComponents(t):
		return m.constructor(t, func(int) string { return "0" })
	case t.Fields[0].Elem == program.Logical:
		return ".false."
	}
	return "0"
}

// merger gives the reduction that adds records.
func (m *module) merger(t *program.Type) string {
	name := fmt.Sprint("add", t.ID)
	return m.once(name, func() {
		sums := m.constructor(t, func(i int) string { return fmt.Sprintf("omp_out%%f%d + omp_in%%f%[1]d", i) })
		fmt.Fprintf(&m.top, "  !$omp declare reduction(%s : %s : omp_out = %s) initializer(omp_priv = %s)\n", name, m.record(t), sums, m.zeros(t))
	})
}

// declaration gives that of a variable under a spelling, with more attributes.
func (w *writer) declaration(v *program.Var, s spelling, attributes string) string {
	extents := w.extents(v)
	shape := dimensions(extents, func(int) string { return ":" })
	switch s.class {
	case explicitShape:
		shape = bounds(s.lower, extents...)
	case automatic:
		shape = dimensions(extents, func(extent int) string { return fmt.Sprintf("%d:%d + %s", s.lower, s.lower+extent-1, local(w.Zero)) })
	case assumedShape:
		shape = dimensions(extents, func(int) string { return fmt.Sprint(s.lower, ":") })
	case allocatable:
		attributes += ", allocatable"
	case pointer:
		attributes += ", pointer"
	}
	if extents != nil && !s.gaps && (s.class == pointer || s.class == assumedShape) {
		attributes += ", contiguous"
	}
	if w.uses[v]&addressed != 0 && s.class != pointer {
		attributes += ", target"
	}
	return fmt.Sprintf("%s%s :: %s%s", w.typeName(v.Type), attributes, s.name, shape)
}

// introduce declares a name until the end of the scope: in a BLOCK, or else for the whole procedure, and private in its owner.
func (w *writer) introduce(name, declaration string, inBlock bool, owner int) {
	if inBlock {
		w.line("block")
		w.line("  %s", declaration)
		w.atEnd("end block")
		return
	}
	if !slices.Contains(*w.declarations, declaration) {
		*w.declarations = append(*w.declarations, declaration)
	}
	if owner < len(w.owners) {
		if list := w.owners[len(w.owners)-1-owner]; !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
}

func (w *writer) inBlock(id int) bool { return !w.onHost && w.choice("block", id, 5) < 2 }

// declare chooses a variable's spelling, and allocates what that needs.
func (w *writer) declare(v *program.Var) {
	s, t := spelling{name: local(v), lower: w.lowerBound(v.ID)}, v.Type
	if isArray(t) && t.Form == program.Bare {
		s.class = []class{explicitShape, explicitShape, explicitShape, automatic, allocatable, allocatable, pointer}[w.choice("class", v.ID, 7)]
	}
	_, knowsZero := w.spellings[w.Zero]
	hoisted := w.uses[v]&broadcast != 0
	if s.class == pointer && w.uses[v]&copied != 0 || s.class == automatic && (!knowsZero || hoisted) ||
		s.class == explicitShape && v.Home == program.Heap {
		s.class = allocatable
	}
	s.gaps = s.class == pointer && w.onHost && w.uses[v]&outlived == 0
	w.spellings[v] = s
	// These take their size or their values as their scope starts.
	fresh := !w.onHost && (s.class == automatic || t.Form == program.Initialised)
	w.introduce(s.name, w.declaration(v, s, ""), !hoisted && (fresh || w.inBlock(v.ID)), 0)
	if fresh && hoisted {
		w.line("%s = %s()", s.name, w.record(t))
	}
	switch extents := w.extents(v); {
	case s.gaps && w.uses[v]&sectioned == 0 && len(extents) == 1:
		whole := s
		whole.name += "_whole"
		w.introduce(whole.name, w.declaration(v, whole, ""), false, 0)
		w.allocate(whole.name, bounds(1, 2*extents[0]))
		w.line("%s(%d:) => %s(2::2)", s.name, s.lower, whole.name)
	case s.class == allocatable || s.class == pointer:
		w.allocate(s.name, bounds(s.lower, extents...))
	}
	for i, f := range t.Fields {
		if onHeap(t, f) {
			w.allocate(fmt.Sprintf("%s%%f%d", s.name, i), bounds(w.lowerBound(t.ID+i), f.Len))
		}
	}
}

func (w *writer) allocate(name, bounds string) {
	w.line("allocate (%s%s)", name, bounds)
	w.atEnd("deallocate (" + name + ")")
}

func (w *writer) spell(v *program.Var) spelling {
	if s, ok := w.spellings[v]; ok {
		return s
	}
	s := spelling{name: fmt.Sprint("g", v.ID), lower: w.lowerBound(v.ID), inModule: true}
	start := " = " + w.zeros(v.Type)
	if isArray(v.Type) && v.Type.Form == program.Bare && w.choice("class", v.ID, 3) == 0 {
		s.class, start = allocatable, ""
	}
	w.once(s.name, func() {
		declaration := w.declaration(v, s, "")
		fmt.Fprintf(&w.top, "  %s%s\n  !$omp declare target(%s)\n", declaration, start, s.name)
	})
	return s
}

// attachGlobals gives each allocatable in the module its memory, on the host and on the device.
func (w *writer) attachGlobals() {
	for _, v := range w.Body.Free() {
		if s := w.spell(v); s.class == allocatable {
			w.allocate(s.name, bounds(s.lower, w.extents(v)...))
			w.line("%s = %s", s.name, w.zeros(v.Type))
			w.line("!$omp target enter data map(to: %s)", s.name)
			w.atEnd("!$omp target exit data map(release: " + s.name + ")")
		}
	}
}

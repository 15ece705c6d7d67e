package program

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	"slices"
)

// A storage is one instance of a variable.
type storage struct {
	of    *Var
	cells []cell
	// depth is the length of the path of the strand that made it.
	depth int
	// partial marks a reduction's private copy, which may only be updated.
	partial bool
	// unchecked marks one whose accesses OpenMP orders.
	unchecked bool
}

// A cell is one number. Floats are held as the integers that they equal.
type cell struct {
	value           int64
	defined, absent bool
	reads, writes   []access
}

// A region is one execution of a construct whose members run side by side.
type region struct {
	size int
	// barrier is the time of its latest barrier.
	barrier int
	// waitsForTasks says that tasks may be its members.
	waitsForTasks bool
	// offered has the variables whose addresses the threads have published.
	offered []*storage
}

// A unit is a piece of work that any member might be given.
type unit struct{ construct, number int }

// A frame is a strand's part in one region. Units with the same chain run one after another.
type frame struct {
	region *region
	member int
	unit   unit
	chain  *cell
}

type access struct {
	path   []frame
	time   int
	atomic bool
	lock   *cell
}

// remembered is how many strands' reads, and writes, a cell keeps. All members run the same code, so a race shows among neighbours.
const remembered = 8

// races says whether nothing orders an earlier access before this one.
func (now access) races(earlier access, in *storage) bool {
	if now.atomic && earlier.atomic || now.lock != nil && now.lock == earlier.lock {
		return false
	}
	for i := range min(len(now.path), len(earlier.path)) {
		a, b := now.path[i], earlier.path[i]
		if a.region != b.region || earlier.time < a.region.barrier {
			return false
		}
		// A member's own variable is used by one of its units at a time.
		if own := in.depth > i; own && a.member != b.member || !own && a.unit != b.unit {
			return a.chain == nil || a.chain != b.chain
		}
	}
	return false
}

func (s strand) allocate(v *Var) *storage {
	return &storage{of: v, cells: make([]cell, v.Type.count()), depth: len(s.path), unchecked: v.Home == Constant}
}

// create gives a variable that is declared, or a private copy.
func (s strand) create(v *Var) *storage {
	in := s.allocate(v)
	for i, f := range v.Type.Fields {
		for k := 0; k < f.Count() && v.Type.Form == Initialised; k++ {
			in.cells[v.Type.offset(i)+k] = cell{value: f.Elem.narrow(uint32(v.Type.Default(i))), defined: true}
		}
	}
	return in
}

// touch checks and records an access.
func (s strand) touch(in *storage, i int, writes bool) *cell {
	c := &in.cells[i]
	require(!c.absent, "v%d is used outside its section", in.of.ID)
	if in.unchecked || len(s.path) == 0 {
		return c
	}
	now := access{s.path, s.time, s.atomic, s.lock}
	conflicts := func(earlier access) bool { return now.races(earlier, in) }
	if slices.ContainsFunc(c.writes, conflicts) || writes && slices.ContainsFunc(c.reads, conflicts) {
		refuse("a race on v%d", in.of.ID)
	}
	history := &c.reads
	if writes {
		history = &c.writes
	}
	if n := len(*history); n > 0 {
		if last := (*history)[n-1]; &last.path[0] == &now.path[0] && last.time == now.time && last.atomic == now.atomic && last.lock == now.lock {
			return c
		}
	}
	*history = append((*history)[max(len(*history)-remembered+1, 0):], now)
	return c
}

func (s strand) load(in *storage, i int) int64 {
	c := s.touch(in, i, false)
	if !c.defined || in.partial {
		refuse("v%d is read while its value is unspecified", in.of.ID)
	}
	return c.value
}

func (s strand) store(in *storage, i int, value int64) {
	require(!in.partial, "v%d is assigned during its reduction", in.of.ID)
	c := s.touch(in, i, true)
	c.value, c.defined = value, true
}

func (s strand) combine(in *storage, i int, op Op, value int64) {
	c := s.touch(in, i, true)
	require(s.language.defines(op, in.elem(i)), "v%d has no such operation", in.of.ID)
	if c.defined {
		value = in.elem(i).combine(op, c.value, value)
	}
	require(c.defined || in.partial, "v%d is updated before it is set", in.of.ID)
	c.value, c.defined = value, true
}

// copyCell copies a number, whether or not it is defined.
func (s strand) copyCell(to, from *storage, i int) {
	if to != from {
		require(!to.partial && !from.partial, "v%d is copied during its reduction", to.of.ID)
		source, target := s.touch(from, i, false), s.touch(to, i, true)
		target.value, target.defined = source.value, source.defined
	}
}

func (s strand) copyAll(to, from *storage) *storage {
	for i := range to.cells {
		s.copyCell(to, from, i)
	}
	return to
}

// keepOnly makes all but the cells from first up to end absent.
func (in *storage) keepOnly(first, end int) *storage {
	for i := range in.cells {
		in.cells[i].absent = i < first || i >= end
	}
	return in
}

func (in *storage) elem(i int) Scalar {
	fields := in.of.Type.Fields
	for i >= fields[0].Count() {
		i, fields = i-fields[0].Count(), fields[1:]
	}
	return fields[0].Elem
}

// narrow gives what a place of this type holds once an expression's value is stored in it.
func (s Scalar) narrow(value uint32) int64 {
	switch s {
	case U64:
		return int64(uint64(value) * Spread)
	case I32, I64:
		return int64(int16(value))
	case F32, F64, C32, C64:
		return int64(value & 63)
	case Logical:
		return int64(value & 1)
	}
	return s.wrap(int64(value))
}

func (s Scalar) widen(value int64) uint32 {
	if s == U64 {
		value ^= value >> 32
	}
	return uint32(value)
}

func (s Scalar) wrap(value int64) int64 {
	switch s {
	case U8, U16, U32:
		return value & (1<<(8*s.Size()) - 1)
	case I8:
		return int64(int8(value))
	case I16:
		return int64(int16(value))
	case I32:
		require(value == int64(int32(value)), "a sum overflows")
	case F32, F64, C32, C64:
		require(value < 1<<24, "a sum is not exact")
	}
	return value
}

func (s Scalar) combine(op Op, x, y int64) int64 {
	if op != Min && op != Max {
		return s.wrap(op.apply(x, y))
	}
	less := x < y
	if s == U64 {
		less = uint64(x) < uint64(y)
	}
	if less == (op == Min) {
		return x
	}
	return y
}

func (op Op) apply(x, y int64) int64 {
	switch op {
	case Add:
		return x + y
	case Mul:
		return x * y
	case And:
		return x & y
	case Or:
		return x | y
	case Xor:
		return x ^ y
	case Sub:
		return x - y
	case Div:
		return x / y
	case Rem:
		return x % y
	case Shr:
		return x >> y
	}
	if x == y {
		return 1
	}
	return 0
}

func (s strand) hash(in *storage, field int) uint32 {
	f, sum := in.of.Type.Fields[field], fnv.New32a()
	for k := range f.Count() {
		value := s.load(in, in.of.Type.offset(field)+k)
		bits := uint64(value)
		switch f.Elem {
		case F32:
			bits = uint64(math.Float32bits(float32(value)))
		case F64:
			bits = math.Float64bits(float64(value))
		}
		sum.Write(binary.LittleEndian.AppendUint64(nil, bits)[:f.Elem.Size()])
	}
	return sum.Sum32()
}

package session

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/debug/internal/info"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

// A Value is an object of the program, or something computed. It is read only when needed.
type Value struct {
	Type *info.Type

	frame    *Frame
	context  *expr.Context
	location expr.Location
	// The value is at bitOffset of the location. bits is set for a bit field.
	bitOffset, bits uint64
	// descriptor is the Fortran array that this is a section of.
	descriptor *Value
	// problem is why there is no location.
	problem error
}

func (f *Frame) computed(t *info.Type, content []byte) *Value {
	return &Value{Type: t, frame: f, context: &expr.Context{}, location: expr.Location{{Kind: expr.Implicit, Bytes: content}}}
}

func (f *Frame) integer(t *info.Type, n uint64) *Value { return f.computed(t, le.AppendUint64(nil, n)) }

func (f *Frame) float(t *info.Type, x float64) *Value {
	if t.Plain().Bytes == 4 {
		return f.integer(t, uint64(math.Float32bits(float32(x))))
	}
	return f.integer(t, math.Float64bits(x))
}

func (f *Frame) inMemory(t *info.Type, space expr.Space, address uint64) *Value {
	return &Value{Type: t, frame: f, context: f.withState(&expr.Context{}), location: expr.Location{{Kind: expr.InMemory, Space: space, Address: address}}}
}

func (v *Value) kind() info.Kind { return v.Type.Plain().Kind }

// part gives the value of type t that starts some bits into v.
func (v *Value) part(t *info.Type, bitOffset uint64) *Value {
	if space, address, ok := v.address(); ok && bitOffset%8 == 0 {
		// A signed shift lets an index be negative.
		return v.frame.inMemory(t, space, address+uint64(int64(bitOffset)>>3))
	}
	return &Value{Type: t, frame: v.frame, context: v.context, location: v.location, bitOffset: v.bitOffset + bitOffset, problem: v.problem}
}

func (v *Value) address() (expr.Space, uint64, bool) {
	if len(v.location) != 1 || v.location[0].Kind != expr.InMemory || v.location[0].Bits != 0 || v.bits != 0 {
		return 0, 0, false
	}
	return v.location[0].Space, v.location[0].Address + v.bitOffset/8, true
}

func (v *Value) bytes(size uint64) ([]byte, error) {
	if v.problem != nil {
		return nil, v.problem
	}
	if size > debugwire.MaxTransfer {
		return nil, fmt.Errorf("a value of %d bytes is too large to read at once", size)
	}
	content := make([]byte, size)
	return content, v.location.Read(v.context, v.bitOffset/8, content)
}

func (v *Value) isSigned() bool {
	t := v.Type.Plain()
	return t.Kind == info.Signed || t.Kind == info.Enum && t.Elem.Plain().Kind != info.Unsigned
}

// word reads a scalar of up to 64 bits, extended as its type says.
func (v *Value) word() (uint64, error) {
	bits, shift := 8*v.Type.Plain().Bytes, v.bitOffset%8
	if v.bits != 0 {
		bits = v.bits
	}
	if bits == 0 || bits > 64 {
		return 0, fmt.Errorf("can't compute with a value of type %v", v.Type)
	}
	content, err := v.bytes((shift + bits + 7) / 8)
	if err != nil {
		return 0, err
	}
	content = append(content, make([]byte, 16)...)
	n := (le.Uint64(content)>>shift | le.Uint64(content[8:])<<(64-shift)) << (64 - bits)
	if v.isSigned() {
		return uint64(int64(n) >> (64 - bits)), nil
	}
	return n >> (64 - bits), nil
}

// real reads any arithmetic value as a float.
func (v *Value) real() (float64, error) {
	n, err := v.word()
	switch t := v.Type.Plain(); {
	case t.Kind != info.Float && v.isSigned():
		return float64(int64(n)), err
	case t.Kind != info.Float:
		return float64(n), err
	case t.Bytes == 8:
		return math.Float64frombits(n), err
	case t.Bytes == 4:
		return float64(math.Float32frombits(uint32(n))), err
	case strings.Contains(t.Name, "bf16"):
		return float64(math.Float32frombits(uint32(n << 16))), err
	}
	// IEEE half: the bits in a float's place give the value times 2^-112.
	sign, rest := uint32(n&0x8000)<<16, uint32(n&0x7fff)<<13
	if n&0x7c00 == 0x7c00 {
		return float64(math.Float32frombits(sign | 0xff<<23 | rest)), err
	}
	return math.Ldexp(float64(math.Float32frombits(sign|rest)), 112), err
}

// referent looks through a reference, which is how a region shares a variable.
func (v *Value) referent() *Value {
	if v.kind() != info.Reference {
		return v
	}
	return v.pointee()
}

// pointee keeps any failure for when the result is read.
func (v *Value) pointee() *Value {
	t := v.Type.Plain()
	address, err := v.word()
	if err != nil {
		return &Value{Type: t.Elem, frame: v.frame, problem: err}
	}
	return v.frame.inMemory(t.Elem, t.Space, address)
}

func (v *Value) member(name string) (*Value, error) {
	if v = v.referent(); v.kind() == info.Pointer {
		v = v.pointee()
	}
	if v.kind() != info.Record {
		return nil, fmt.Errorf("a value of type %v has no members", v.Type)
	}
	if found := v.findMember(name, 0); found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("there is no member named %s", name)
}

func (v *Value) field(m info.Member) *Value {
	field := v.part(m.Type, m.BitOffset)
	field.bits = m.Bits
	return field
}

func (v *Value) findMember(name string, depth int) *Value {
	members := v.Type.Plain().Members
	if i := slices.IndexFunc(members, func(m info.Member) bool {
		return m.Name == name || v.frame.fortran() && strings.EqualFold(m.Name, name)
	}); i >= 0 {
		return v.field(members[i])
	}
	for _, m := range members {
		if m.Name == "" && depth < maxDepth {
			if found := v.field(m).findMember(name, depth+1); found != nil {
				return found
			}
		}
	}
	return nil
}

// A shape is one dimension of an array. count is negative if it is unknown.
type shape struct {
	first, descriptor    *Value
	lower, count, stride int64
}

var errNotAllocated = errors.New("not allocated")

// compute evaluates one of an array's own expressions.
func (v *Value) compute(e expr.Expression) (uint64, error) {
	if v.problem != nil {
		return 0, v.problem
	}
	c := v.frame.withState(&expr.Context{})
	if space, address, ok := v.address(); ok {
		c.Space, c.ObjectAddress = space, func() (uint64, error) { return address, nil }
		return e.Value(c)
	}
	return 0, expr.ErrAbsent
}

func (v *Value) bound(b info.Bound, otherwise int64) (int64, error) {
	switch {
	case !b.Present:
		return otherwise, nil
	case b.Expression != nil:
		n, err := v.compute(b.Expression)
		return int64(n), err
	case b.Variable == 0:
		return b.Constant, nil
	}
	for _, variable := range v.frame.visible() {
		if variable.Declaration == b.Variable {
			n, err := v.frame.valueOf(variable).word()
			return int64(n), err
		}
	}
	return otherwise, nil
}

func (v *Value) shape(depth int) (s shape, err error) {
	t := v.Type.Plain()
	if s.first, s.descriptor = v, v.descriptor; s.descriptor == nil {
		s.descriptor = v
	}
	if t.Allocation != nil {
		if allocated, err := v.compute(t.Allocation); err != nil {
			return s, err
		} else if allocated == 0 {
			return s, errNotAllocated
		}
	}
	if t.Data != nil {
		address, err := v.compute(t.Data)
		if err != nil {
			return s, err
		}
		s.first = v.frame.inMemory(t, v.frame.image.Vendor.Generic, address)
	}
	var upper int64
	var errs [4]error
	s.lower, errs[0] = s.descriptor.bound(t.Lower, 0)
	upper, errs[1] = s.descriptor.bound(t.Upper, s.lower-2)
	s.count, errs[2] = s.descriptor.bound(t.Count, upper-s.lower+1)
	if s.stride, errs[3] = s.descriptor.bound(t.Stride, 0); !t.Stride.Present {
		s.stride, errs[3] = s.element(t, 0).size(depth + 1)
	}
	for _, err := range errs {
		if err != nil {
			return s, err
		}
	}
	return s, nil
}

// element counts from 0, whatever the lower bound.
func (s shape) element(array *info.Type, i int64) *Value {
	element := s.first.part(array.Elem, uint64(8*i*s.stride))
	if inner := array.Elem; inner.Kind == info.Array && inner.Data == nil {
		element.descriptor = s.descriptor
	}
	return element
}

func (v *Value) size(depth int) (int64, error) {
	if size, constant := v.Type.Size(); constant {
		return int64(size), nil
	}
	if v.kind() == info.Array && depth < maxDepth {
		if s, err := v.shape(depth); err != nil || s.count >= 0 {
			return s.count * s.stride, err
		}
	}
	return 0, fmt.Errorf("the size of type %v is not known", v.Type)
}

func (v *Value) index(i int64) (*Value, error) {
	switch v = v.referent(); v.kind() {
	case info.Pointer:
		first := v.pointee()
		size, err := first.size(0)
		return first.part(first.Type, uint64(8*i*size)), err
	case info.Array:
		s, err := v.shape(0)
		if err != nil {
			return nil, err
		}
		// C may look past an array's end, where there is memory to look at.
		if _, _, inMemory := s.first.address(); (!inMemory || v.Type.Plain().Fortran) && s.count >= 0 && (i < s.lower || i-s.lower >= s.count) {
			return nil, fmt.Errorf("no such vector element: the bounds are %d and %d", s.lower, s.lower+s.count-1)
		}
		return s.element(v.Type.Plain(), i-s.lower), nil
	}
	return nil, fmt.Errorf("cannot subscript something of type %v", v.Type)
}

// Children gives a record's members, a pointer's target, or some of an array's
// elements, with the number that there are.
func (v *Value) Children(start, count int) (children []Named, total int) {
	switch v = v.referent(); v.kind() {
	case info.Pointer:
		if size, _ := v.Type.Plain().Elem.Size(); size > 0 {
			children = []Named{{"*", v.pointee()}}
		}
	case info.Record:
		for _, m := range v.Type.Plain().Members {
			children = append(children, Named{memberName(m), v.field(m)})
		}
	case info.Array:
		s, err := v.shape(0)
		if err != nil {
			return nil, 0
		}
		for i := int64(max(start, 0)); i < s.count && len(children) < count; i++ {
			children = append(children, Named{fmt.Sprintf("[%d]", s.lower+i), s.element(v.Type.Plain(), i)})
		}
		return children, int(min(max(s.count, 0), math.MaxInt32))
	}
	return children, len(children)
}

// IsArray says whether Children gives elements.
func (v *Value) IsArray() bool { return v.referent().kind() == info.Array }

func memberName(m info.Member) string {
	if m.Base {
		_, name, _ := strings.Cut(m.Type.Plain().Name, " ")
		return "<" + name + ">"
	}
	return m.Name
}

// Assign stores a scalar in memory.
func (v *Value) Assign(from *Value) error {
	v = v.referent()
	space, address, ok := v.address()
	if !ok {
		return errors.New("only a value that is whole bytes of memory can be assigned to")
	}
	converted, err := from.convert(v.Type)
	if err != nil {
		return err
	}
	content, err := converted.bytes(v.Type.Plain().Bytes)
	if err == nil {
		_, err = v.frame.access(debugwire.Request{Op: debugwire.Write, Address: address, Data: content}, space)
	}
	return err
}

func (v *Value) isScalar() bool {
	return slices.Contains([]info.Kind{info.Signed, info.Unsigned, info.Bool, info.Float, info.Enum, info.Pointer}, v.kind())
}

func (v *Value) convert(t *info.Type) (*Value, error) {
	to := t.Plain()
	if !v.isScalar() || !(&Value{Type: t}).isScalar() || to.Bytes > 8 || to.Kind == info.Float && to.Bytes < 4 ||
		to.Kind == info.Pointer && v.kind() == info.Pointer && to.Space != v.Type.Plain().Space {
		return nil, fmt.Errorf("can't convert %v to %v", v.frame.typeName(v.Type), v.frame.typeName(t))
	}
	x, err := v.real()
	switch {
	case to.Kind == info.Float:
		return v.frame.float(t, x), err
	case to.Kind == info.Bool:
		return v.frame.integer(t, uint64(truthValue(x != 0))), err
	case v.kind() == info.Float:
		return v.frame.integer(t, uint64(int64(x))), err
	}
	n, err := v.word()
	return v.frame.integer(t, n), err
}

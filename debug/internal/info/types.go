package info

import (
	"cmp"
	"debug/dwarf"
	"fmt"
	"math/bits"
	"strings"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

// A Kind is a family of types.
type Kind uint8

// The kinds. Alias covers typedefs and qualifiers, and Record structures, classes and unions.
const (
	Void Kind = iota
	Signed
	Unsigned
	Bool
	Float
	Complex
	Enum
	Pointer
	Reference
	Array
	String
	Record
	Function
	Alias
)

// A Type is the type of a variable. Its Elem is never nil where the kind has one.
type Type struct {
	Kind Kind
	// Name is a qualifier if Qualifies is set.
	Name      string
	Qualifies bool
	// Bytes is 0 for aliases and arrays; see Size.
	Bytes uint64
	Elem  *Type
	// IsChar marks integers that are also characters.
	IsChar bool

	// Space is the DWARF number of what a pointer or reference points into, and
	// ReadOnly marks AMDGPU's constant memory.
	Space    expr.Space
	ReadOnly bool

	Members     []Member
	Enumerators []Enumerator

	// An array of several dimensions is an array of arrays. Stride is in bytes.
	Lower, Upper, Count, Stride Bound
	// Fortran arrays have their indices in the opposite order, and may have a
	// descriptor, from which these find the elements and say whether there are any.
	Fortran          bool
	Data, Allocation expr.Expression
}

// A Member is a field or a base class.
type Member struct {
	Name      string
	Type      *Type
	BitOffset uint64
	// Bits is 0 unless it is a bit field.
	Bits uint64
	Base bool
}

// An Enumerator is a named value.
type Enumerator struct {
	Name  string
	Value int64
}

// A Bound is a property of an array: a constant, or what an expression or a variable gives.
type Bound struct {
	Present    bool
	Constant   int64
	Expression expr.Expression
	// Variable is a Variable.Declaration.
	Variable uint64
}

// IsConstant says whether the bound is known without a thread's state.
func (b Bound) IsConstant() bool { return b.Present && b.Expression == nil && b.Variable == 0 }

// Plain looks through aliases.
func (t *Type) Plain() *Type {
	for range MaxNesting {
		if t.Kind != Alias {
			return t
		}
		t = t.Elem
	}
	return &Type{}
}

// Length gives an array's number of elements, if it is a constant.
func (t *Type) Length() (uint64, bool) {
	if t.Upper.IsConstant() && t.Lower.IsConstant() {
		return uint64(max(t.Upper.Constant-t.Lower.Constant+1, 0)), true
	}
	return uint64(max(t.Count.Constant, 0)), t.Count.IsConstant()
}

// Size gives the size in bytes, if it is a constant.
func (t *Type) Size() (uint64, bool) {
	count := uint64(1)
	for range MaxNesting {
		if t = t.Plain(); t.Kind != Array {
			high, size := bits.Mul64(count, t.Bytes)
			return size, high == 0 && t.Data == nil && (t.Kind != String || t.Bytes > 0)
		}
		length, known := t.Length()
		high, low := bits.Mul64(count, length)
		if !known || t.Data != nil || high != 0 {
			break
		}
		count, t = low, t.Elem
	}
	return 0, false
}

// PointsInto names the memory that a pointer or reference points into.
func (m *Image) PointsInto(t *Type) (debugwire.Space, error) {
	space, err := m.Vendor.Space(t.Space)
	if t.ReadOnly && space == debugwire.Global {
		space = debugwire.Constant
	}
	return space, err
}

// String spells the type as C does.
func (t *Type) String() string {
	const longest = 32
	declarator, qualifiers := "", ""
	bracket := func() {
		if strings.HasPrefix(declarator, "*") || strings.HasPrefix(declarator, "&") {
			declarator = "(" + declarator + ")"
		}
	}
	for depth := 0; depth < longest; depth, t = depth+1, t.Elem {
		switch length, known := t.Length(); {
		case t.Qualifies:
			qualifiers += t.Name + " "
		case t.Kind == Pointer || t.Kind == Reference:
			declarator, qualifiers = strings.TrimSpace(t.Name+qualifiers+declarator), ""
		case t.Kind == Array && t.Fortran:
			extent := ":"
			if known {
				extent = fmt.Sprint(length)
			}
			if inner, nested := strings.CutPrefix(declarator, "("); nested {
				declarator = "(" + extent + "," + inner
			} else {
				declarator = "(" + extent + ")"
			}
		case t.Kind == Array && known:
			bracket()
			declarator += fmt.Sprintf("[%d]", length)
		case t.Kind == Array:
			bracket()
			declarator += "[]"
		case t.Kind == Function:
			bracket()
			declarator += "()"
		default:
			return strings.TrimSpace(qualifiers + cmp.Or(t.Name, "void") + " " + declarator)
		}
	}
	return "... " + declarator
}

func kindOfBase(e *entry) Kind {
	// The DW_ATE numbers of section 7.8.
	switch encoding, _ := e.number(dwarf.AttrEncoding); encoding {
	case 0x02:
		return Bool
	case 0x03:
		return Complex
	case 0x04:
		return Float
	case 0x05, 0x06:
		return Signed
	}
	return Unsigned
}

// typeIn reads an entry's type attribute.
func (r *reader) typeIn(e *entry, depth int) *Type {
	if offset, ok := e.holder(dwarf.AttrType).Val(dwarf.AttrType).(dwarf.Offset); ok && r.entries[offset] != nil && depth < MaxNesting {
		return r.typeOf(r.entries[offset], depth+1)
	}
	return &Type{}
}

func (r *reader) typeOf(e *entry, depth int) *Type {
	if known := r.types[e]; known != nil {
		return known
	}
	t := &Type{Name: e.qualifiedName()}
	r.types[e] = t
	t.Bytes, _ = e.number(dwarf.AttrByteSize)
	qualify := func(name string) { t.Kind, t.Name, t.Qualifies = Alias, name, true }
	switch e.Tag {
	case dwarf.TagBaseType:
		encoding, _ := e.number(dwarf.AttrEncoding)
		t.Kind, t.IsChar = kindOfBase(e), t.Bytes == 1 && (encoding == 0x06 || encoding == 0x08)
	case dwarf.TagPointerType:
		r.pointer(t, e, Pointer, "*")
	case dwarf.TagReferenceType:
		r.pointer(t, e, Reference, "&")
	case dwarf.TagRvalueReferenceType:
		r.pointer(t, e, Reference, "&&")
	case dwarf.TagConstType:
		qualify("const")
	case dwarf.TagVolatileType:
		qualify("volatile")
	case dwarf.TagRestrictType:
		qualify("restrict")
	case dwarf.TagAtomicType:
		qualify("_Atomic")
	case dwarf.TagTypedef:
		t.Kind = Alias
	case dwarf.TagSubroutineType:
		t.Kind = Function
	case dwarf.TagStringType:
		t.Kind, t.Name, t.Data = String, cmp.Or(t.Name, "character"), e.bound(dwarf.AttrDataLocation).Expression
		t.Count = e.bound(dwarf.AttrStringLength)
	case dwarf.TagEnumerationType:
		t.Kind, t.Name = Enum, "enum "+cmp.Or(t.Name, "{...}")
		for _, child := range e.children {
			value, _ := child.number(dwarf.AttrConstValue)
			t.Enumerators = append(t.Enumerators, Enumerator{child.name(), int64(value)})
		}
	case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType:
		r.record(t, e, depth)
	case dwarf.TagArrayType:
		r.array(t, e, depth)
		return t
	}
	t.Elem = r.typeIn(e, depth)
	return t
}

func (r *reader) pointer(t *Type, e *entry, kind Kind, symbol string) {
	const attrMemorySpace, constantMemory = 0x3e0f, 2 // DW_AT_LLVM_memory_space
	class, stated := e.number(dwarf.AttrAddrClass)
	memory, _ := e.number(attrMemorySpace)
	t.Kind, t.Name, t.Space, t.ReadOnly = kind, symbol, expr.Space(class), memory == constantMemory
	if !stated {
		t.Space = r.Vendor.defaultSpace
	}
	t.Bytes = cmp.Or(t.Bytes, uint64(e.unit.format.AddressSize))
}

func (r *reader) record(t *Type, e *entry, depth int) {
	keyword := map[dwarf.Tag]string{dwarf.TagStructType: "struct ", dwarf.TagClassType: "class ", dwarf.TagUnionType: "union "}[e.Tag]
	if e.unit.fortran {
		keyword = "type "
	}
	t.Kind, t.Name = Record, keyword+cmp.Or(t.Name, "{...}")
	for _, child := range e.children {
		if child.Tag != dwarf.TagMember && child.Tag != dwarf.TagInheritance || child.flag(dwarf.AttrDeclaration) {
			continue
		}
		member := Member{Name: child.name(), Type: r.typeIn(child, depth), Base: child.Tag == dwarf.TagInheritance}
		offset := child.bound(dwarf.AttrDataMemberLoc)
		if offset.Expression != nil {
			// DWARF 2 adds the offset to the object's address. A virtual base needs the object itself.
			computed, err := offset.Expression.Value(&expr.Context{}, 0)
			if offset.Constant = int64(computed); err != nil {
				continue
			}
		}
		member.Bits, _ = child.number(dwarf.AttrBitSize)
		member.BitOffset, _ = child.number(dwarf.AttrDataBitOffset)
		member.BitOffset += 8 * uint64(offset.Constant)
		// Before DWARF 4, a bit field is placed from the most significant bit of its container.
		if fromTop, old := child.number(dwarf.AttrBitOffset); old {
			container, _ := child.number(dwarf.AttrByteSize)
			member.BitOffset += 8*container - fromTop - member.Bits
		}
		t.Members = append(t.Members, member)
	}
}

// array makes t the outermost dimension: the first in C, and the last in Fortran.
func (r *reader) array(t *Type, e *entry, depth int) {
	var dimensions []*entry
	for _, child := range e.children {
		if child.Tag == dwarf.TagSubrangeType {
			dimensions = append(dimensions, child)
		}
	}
	t.Kind, t.Bytes, t.Fortran = Array, 0, e.unit.fortran
	t.Data = e.bound(dwarf.AttrDataLocation).Expression
	if t.Allocation = e.bound(dwarf.AttrAllocated).Expression; t.Allocation == nil {
		t.Allocation = e.bound(dwarf.AttrAssociated).Expression
	}
	for i, d := range dimensions {
		if t.Fortran {
			d = dimensions[len(dimensions)-1-i]
		}
		if i > 0 {
			t.Elem = &Type{Kind: Array, Fortran: t.Fortran}
			t = t.Elem
		}
		t.Lower, t.Upper, t.Count, t.Stride = d.bound(dwarf.AttrLowerBound), d.bound(dwarf.AttrUpperBound), d.bound(dwarf.AttrCount), d.bound(dwarf.AttrStride)
		if !t.Lower.Present && t.Fortran {
			t.Lower.Constant = 1
		}
		t.Lower.Present = true
	}
	t.Elem = r.typeIn(e, depth)
}

func (e *entry) bound(attr dwarf.Attr) Bound {
	switch value := e.Val(attr).(type) {
	case int64:
		return Bound{Present: true, Constant: value}
	case []byte:
		if decoded, err := expr.Decode(value, e.unit.format); err == nil && decoded != nil {
			return Bound{Present: true, Expression: decoded}
		}
	case dwarf.Offset:
		if variable := e.unit.entries[value]; variable != nil {
			return Bound{Present: true, Variable: uint64(variable.holder(dwarf.AttrName).Offset)}
		}
	}
	return Bound{}
}

package irtext

import (
	"strconv"
	"strings"
)

// A TypeKind is a class of types.
type TypeKind uint8

// The kinds of types.
const (
	Primitive TypeKind = iota // void, label, opaque, integers and floats
	Named
	Pointer
	Array
	Vector
	Struct
	Function
	// UpReference is LLVM 2's \N, the Nth type around this one.
	UpReference
)

// A Type is a type as written. Names are not looked up.
type Type struct {
	Kind TypeKind
	Line int
	// Name is a Primitive's keyword, or a Named type's token.
	Name string
	// Elem is an element, a result, or what a typed pointer points to. It is nil for ptr.
	Elem *Type
	// Fields are a struct's members or a function's parameters.
	Fields []*Type
	// Count is a length, an address space or an up-reference's level.
	Count            uint64
	Packed, Variadic bool
}

// Bits gives the width of an integer or floating-point type, and 0 for others.
func (t *Type) Bits() uint64 {
	if t.Kind != Primitive {
		return 0
	}
	switch t.Name {
	case "half", "bfloat":
		return 16
	case "float":
		return 32
	case "double":
		return 64
	case "x86_fp80":
		return 80
	case "fp128", "ppc_fp128":
		return 128
	}
	digits, isInteger := strings.CutPrefix(t.Name, "i")
	if bits, err := strconv.ParseUint(digits, 10, 24); isInteger && err == nil {
		return bits
	}
	return 0
}

// IsFloat says whether t is a floating-point type.
func (t *Type) IsFloat() bool { return t.Bits() > 0 && t.Name[0] != 'i' }

// Is says whether t is the given primitive type.
func (t *Type) Is(name string) bool { return t.Kind == Primitive && t.Name == name }

// Type reads a type. It never returns nil.
func (s *Scanner) Type() *Type {
	defer func(depth int) { s.depth = depth }(s.depth)
	s.Enter()
	t := s.baseType()
	for s.Is("*", "addrspace", "(") {
		s.Enter()
		t = &Type{Kind: Pointer, Line: t.Line, Elem: t}
		if s.Accept("(") {
			t.Kind = Function
			s.List(")", func() { s.parameterType(t) })
			s.skipAttributesBeforeStar()
		} else {
			t.Count = s.AddressSpace()
			s.Expect("*")
			s.SawTypedPointer = true
		}
	}
	return t
}

func (s *Scanner) parameterType(function *Type) {
	if function.Variadic = s.Accept("..."); function.Variadic {
		return
	}
	function.Fields = append(function.Fields, s.Type())
	s.skipAttributes()
}

// skipAttributes passes what was part of a function's type until LLVM 2.2, and was ignored there afterwards.
func (s *Scanner) skipAttributes() {
	for s.Is("zeroext", "signext", "inreg", "sret", "byval", "noalias", "nest", "noreturn", "nounwind", "readnone", "readonly") {
		s.Next()
	}
}

func (s *Scanner) skipAttributesBeforeStar() {
	ahead := *s
	if ahead.skipAttributes(); ahead.Is("*") {
		*s = ahead
	}
}

// AddressSpace reads addrspace(N), if it is there.
func (s *Scanner) AddressSpace() uint64 {
	if !s.Accept("addrspace") {
		return 0
	}
	s.Expect("(")
	space := s.Count()
	s.Expect(")")
	return space
}

func (s *Scanner) baseType() *Type {
	t := &Type{Line: s.Token.Line}
	field := func() { t.Fields = append(t.Fields, s.Type()) }
	elements := func(kind TypeKind, closing string) {
		t.Kind, t.Count = kind, s.Count()
		s.Expect("x")
		t.Elem = s.Type()
		s.Expect(closing)
	}
	switch {
	case s.Token.Kind == Local:
		t.Kind, t.Name = Named, s.Next().Text
	case s.Accept("ptr"):
		t.Kind, t.Count, s.SawOpaquePointer = Pointer, s.AddressSpace(), true
	case s.Accept(`\`):
		t.Kind, t.Count = UpReference, s.Count()
	case s.Accept("{"):
		t.Kind = Struct
		s.List("}", field)
	case s.Accept("["):
		elements(Array, "]")
	case s.Accept("<"):
		if t.Packed = s.Accept("{"); !t.Packed {
			elements(Vector, ">")
			break
		}
		t.Kind = Struct
		s.List("}", field)
		s.Expect(">")
	default:
		if t.Name = s.Token.Text; !s.Is("void", "label", "opaque") && (s.Token.Kind != Word || t.Bits() == 0) {
			s.Fail("expected a type, found %s", s.Token)
		}
		s.Next()
	}
	return t
}

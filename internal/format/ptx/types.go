package ptx

// A Space is a state space (PTX ISA, "State Spaces").
type Space uint8

// The spaces. Generic is that of an address which names none.
const (
	Generic Space = iota
	Global
	Shared
	Const
	Local
	Param
)

var spaceNames = [...]string{"generic", "global", "shared", "const", "local", "param"}

func (s Space) String() string { return spaceNames[s] }

// SpaceNamed gives the space for a modifier without its dot, such as "shared".
func SpaceNamed(name string) (Space, bool) {
	for s := Global; s <= Param; s++ {
		if spaceNames[s] == name {
			return s, true
		}
	}
	return Generic, false
}

// A Type is a fundamental type (PTX ISA, "Types"), or one of the packed formats.
type Type uint8

// The types.
const (
	NoType Type = iota
	Pred
	B8
	B16
	B32
	B64
	B128
	U8
	U16
	U32
	U64
	U16x2
	S8
	S16
	S32
	S64
	S16x2
	F16
	BF16
	F32
	F64
	F16x2
	BF16x2
	F32x2
)

var types = [...]struct {
	name string
	bits uint
}{
	NoType: {"none", 0}, Pred: {"pred", 1},
	B8: {"b8", 8}, B16: {"b16", 16}, B32: {"b32", 32}, B64: {"b64", 64}, B128: {"b128", 128},
	U8: {"u8", 8}, U16: {"u16", 16}, U32: {"u32", 32}, U64: {"u64", 64}, U16x2: {"u16x2", 32},
	S8: {"s8", 8}, S16: {"s16", 16}, S32: {"s32", 32}, S64: {"s64", 64}, S16x2: {"s16x2", 32},
	F16: {"f16", 16}, BF16: {"bf16", 16}, F32: {"f32", 32}, F64: {"f64", 64},
	F16x2: {"f16x2", 32}, BF16x2: {"bf16x2", 32}, F32x2: {"f32x2", 64},
}

// TypeNamed gives the type for a modifier without its dot, such as "u32".
func TypeNamed(name string) (Type, bool) {
	for t := Pred; int(t) < len(types); t++ {
		if types[t].name == name {
			return t, true
		}
	}
	return NoType, false
}

func (t Type) String() string { return types[t].name }

// Bits gives the width of a value.
func (t Type) Bits() uint { return types[t].bits }

// Bytes gives the size of a value in memory, which a predicate lacks.
func (t Type) Bytes() uint64 { return uint64(types[t].bits / 8) }

// Signed says whether t is a signed integer type.
func (t Type) Signed() bool { return t >= S8 && t <= S16x2 }

// Float says whether t is a floating-point type.
func (t Type) Float() bool { return t >= F16 }

// Element gives the type of each half of a packed type, and any other unchanged.
func (t Type) Element() Type {
	switch t {
	case U16x2:
		return U16
	case S16x2:
		return S16
	case F16x2:
		return F16
	case BF16x2:
		return BF16
	case F32x2:
		return F32
	}
	return t
}

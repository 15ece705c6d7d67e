package ir

import "github.com/offcc/offcc/internal/ir/llvm"

// Far stands for an offset with no bound. It is beyond any object, and sums of it don't overflow.
const Far = 1 << 40

// An Offset is a number of bytes from Least to Most.
type Offset struct{ Least, Most int64 }

// AnyOffset is an offset of which nothing is known.
var AnyOffset = Offset{-Far, Far}

// Exactly is a known offset.
func Exactly(bytes int64) Offset { return Offset{bytes, bytes} }

// Negated is the offset that leads back.
func (o Offset) Negated() Offset { return Offset{-o.Most, -o.Least} }

// Plus adds two offsets. A missing bound stays missing.
func (o Offset) Plus(other Offset) Offset {
	sum := Offset{max(o.Least+other.Least, -Far), min(o.Most+other.Most, Far)}
	if o.Least <= -Far || other.Least <= -Far {
		sum.Least = -Far
	}
	if o.Most >= Far || other.Most >= Far {
		sum.Most = Far
	}
	return sum
}

// OffsetOf gives the bytes that a getelementptr adds. As the source languages
// require, an index into an array is not negative; it may pass the end, since
// the array may be a flexible member.
func OffsetOf(m llvm.Module, gep llvm.Value) Offset {
	t, offset := gep.IndexedType(), Exactly(0)
	for i, operand := range gep.Operands()[1:] {
		index, constant := operand.Int()
		if i > 0 && t.Kind() == llvm.StructKind {
			if !constant {
				return AnyOffset
			}
			offset, t = offset.Plus(Exactly(int64(m.OffsetOf(t, int(index))))), t.Field(int(index))
			continue
		}
		if i > 0 {
			t = t.Element()
		}
		switch size := int64(m.SizeOf(t)); {
		case constant && max(index, -index) < Far/max(size, 1):
			offset = offset.Plus(Exactly(index * size))
		case !constant && i > 0:
			offset = offset.Plus(Offset{0, Far})
		default:
			return AnyOffset
		}
	}
	return offset
}

// FieldOffset gives the place of the field that an insertvalue or extractvalue names.
func FieldOffset(m llvm.Module, inst llvm.Value) Offset {
	t, bytes := inst.Operand(0).Type(), uint64(0)
	for _, index := range inst.FieldPath() {
		if t.Kind() == llvm.StructKind {
			bytes, t = bytes+m.OffsetOf(t, index), t.Field(index)
		} else {
			t = t.Element()
			bytes += uint64(index) * m.SizeOf(t)
		}
	}
	return Exactly(int64(bytes))
}

// Locate gives the object that an address points into, and whether its offset there is a constant.
func Locate(m llvm.Module, address llvm.Value) (object llvm.Value, bytes int64, exact bool) {
	offset := Exactly(0)
	for object = Strip(address); object.Opcode() == llvm.GEP; object = Strip(object.Operand(0)) {
		offset = offset.Plus(OffsetOf(m, object))
	}
	return object, offset.Least, offset.Least == offset.Most
}

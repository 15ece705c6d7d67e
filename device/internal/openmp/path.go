package openmp

import "github.com/offcc/offcc/internal/ir/llvm"

const (
	// maxDepth ends the paths of structures that point to themselves.
	maxDepth  = 6
	anyOffset = -1 << 62
)

// A path leads from a value to the address being traced. The empty path is the
// address itself; each offset says where in memory the next pointer lies. A
// structure in registers counts as a pointer to its fields.
type path struct {
	depth int
	// offsets has the first step last.
	offsets [maxDepth]int64
}

func (p path) first() int64 { return p.offsets[p.depth-1] }

// within says whether the first step may lie in the first size bytes.
func (p path) within(size int64) bool {
	return p.depth > 0 && (p.first() == anyOffset || 0 <= p.first() && p.first() < size)
}

func (p path) loaded() path {
	p.depth--
	p.offsets[p.depth] = 0
	return p
}

func (p path) stored() path {
	p.depth++
	return p
}

// moved gives the path from a pointer that lies some bytes before this one.
func (p path) moved(bytes int64) path {
	switch {
	case p.depth == 0 || p.first() == anyOffset:
	case bytes == anyOffset || bytes == -anyOffset:
		p.offsets[p.depth-1] = anyOffset
	default:
		p.offsets[p.depth-1] += bytes
	}
	return p
}

// offsetOf gives the bytes that a getelementptr adds, or anyOffset.
func offsetOf(gep llvm.Value) int64 {
	if gep.Kind() != llvm.InstructionKind {
		return anyOffset
	}
	m, t := gep.Function().Module(), gep.IndexedType()
	var offset int64
	for i, operand := range gep.Operands()[1:] {
		index, constant := operand.Int()
		switch {
		case !constant:
			return anyOffset
		case i > 0 && t.Kind() == llvm.StructKind:
			offset, t = offset+int64(m.OffsetOf(t, int(index))), t.Field(int(index))
			continue
		case i > 0:
			t = t.Element()
		}
		offset += index * int64(m.SizeOf(t))
	}
	return offset
}

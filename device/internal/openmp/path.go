package openmp

import (
	"github.com/offcc/offcc/device/internal/ir"
)

// maxDepth is how many steps a path keeps apart. Deeper ones join its tail.
const maxDepth = 8

// A path leads from a value to the address being traced. The empty path is the
// address itself; each step says which bytes of memory may hold the next pointer.
// A structure in registers counts as a pointer to its fields.
type path struct {
	depth int
	// steps has the first step last.
	steps [maxDepth]ir.Offset
	// If hasTail, any number of further steps follow, each within tail. So the paths of a structure that points into itself end.
	tail    ir.Offset
	hasTail bool
	// orNone says that the value may also be the address itself.
	orNone bool
}

// overlaps says whether the first step may lie in the first size bytes.
func (p path) overlaps(size int64) bool {
	return p.depth > 0 && p.steps[p.depth-1].Most >= 0 && p.steps[p.depth-1].Least < size
}

// loaded gives the path from the pointer that the first step finds.
func (p path) loaded() path {
	if p.depth == 1 && p.hasTail {
		p.steps[0], p.orNone = p.tail, true
		return p
	}
	p.depth--
	p.steps[p.depth] = ir.Offset{}
	return p
}

// folded gives a path of at most some steps, with the rest in its tail.
func (p path) folded(depth int) path {
	for ; p.depth > depth; p.depth-- {
		last := p.steps[0]
		if p.hasTail {
			last = ir.Offset{Least: min(last.Least, p.tail.Least), Most: max(last.Most, p.tail.Most)}
		}
		p.tail, p.hasTail = last, true
		copy(p.steps[:], p.steps[1:])
		p.steps[maxDepth-1] = ir.Offset{}
	}
	return p
}

// stored gives the path from memory whose first size bytes hold this value.
func (p path) stored(size int64) path {
	p = p.folded(maxDepth - 1)
	p.steps[p.depth] = ir.Offset{Most: size - 1}
	p.depth++
	return p
}

// moved gives the path from a pointer that lies some bytes before this one.
func (p path) moved(by ir.Offset) path {
	if p.depth > 0 {
		p.steps[p.depth-1] = p.steps[p.depth-1].Plus(by)
	}
	return p
}

// isIndirect says whether the first step may find a pointer to more memory that leads to the address.
func (p path) isIndirect() bool { return p.depth > 1 || p.hasTail }

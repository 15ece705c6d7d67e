package openmp

import (
	"github.com/offcc/offcc/device/internal/ir"
)

// maxDepth ends the paths of structures that point to themselves. An address that lies deeper is lost.
const maxDepth = 8

// A path leads from a value to the address being traced. The empty path is the
// address itself; each step says which bytes of memory may hold the next pointer.
// A structure in registers counts as a pointer to its fields.
type path struct {
	depth int
	// steps has the first step last.
	steps [maxDepth]ir.Offset
}

// overlaps says whether the first step may lie in the first size bytes.
func (p path) overlaps(size int64) bool {
	return p.depth > 0 && p.steps[p.depth-1].Most >= 0 && p.steps[p.depth-1].Least < size
}

// loaded gives the path from the pointer that the first step finds.
func (p path) loaded() path {
	p.depth--
	p.steps[p.depth] = ir.Offset{}
	return p
}

// stored gives the path from memory whose first size bytes hold this value. It fails at maxDepth.
func (p path) stored(size int64) (path, bool) {
	if p.depth == maxDepth {
		return p, false
	}
	p.steps[p.depth] = ir.Offset{Most: size - 1}
	p.depth++
	return p, true
}

// moved gives the path from a pointer that lies some bytes before this one.
func (p path) moved(by ir.Offset) path {
	if p.depth > 0 {
		p.steps[p.depth-1] = p.steps[p.depth-1].Plus(by)
	}
	return p
}

package omp

import (
	"unsafe"

	"github.com/offcc/offcc/runtime/internal/hostmem"
)

// These are flang's layouts. device/internal/rt/fortran has them in full, in descriptor.h and derived.h.

// A descriptor is followed by its bounds, and then perhaps by the address of its type.
type descriptor struct {
	base                      hostmem.Addr
	elementBytes              uint64
	version                   int32
	rank, _, attribute, flags uint8
}

const (
	descriptorVersion = 20240719
	pointerAttribute  = 1
	hasAddendum       = 1
)

// bounds has its stride in bytes.
type bounds struct{ _, extent, stride int64 }

func (d *descriptor) end() hostmem.Addr {
	return hostmem.Addr(uintptr(unsafe.Pointer(d)) + unsafe.Sizeof(*d))
}

func (d *descriptor) dimensions() []bounds { return hostmem.Slice[bounds](d.end(), uint64(d.rank)) }

// span gives the range from the lowest element to the end of the highest, which is empty if there are none.
func (d *descriptor) span() (begin, end hostmem.Addr) {
	if d.base == 0 {
		return 0, 0
	}
	begin, end = d.base, d.base+hostmem.Addr(d.elementBytes)
	for _, dim := range d.dimensions() {
		switch reach := hostmem.Addr((dim.extent - 1) * dim.stride); {
		case dim.extent <= 0:
			return 0, 0
		case dim.stride < 0:
			begin += reach
		default:
			end += reach
		}
	}
	return begin, end
}

// derivedType is nil for an intrinsic type.
func (d *descriptor) derivedType() *derivedType {
	if d.flags&hasAddendum == 0 {
		return nil
	}
	return hostmem.At[derivedType]((d.end() + hostmem.Addr(uintptr(d.rank)*unsafe.Sizeof(bounds{}))).Load())
}

type derivedType struct {
	_              [88]byte
	bytes          int64
	_              [136]byte
	components     hostmem.Addr
	_              [24]byte
	componentCount uint64
	_              [158]byte
	// needsNoDestruction says, among other things, that there is no allocatable component.
	needsNoDestruction bool
}

type component struct {
	_                 [24]byte
	genre, _, _, rank uint8
	offset            uint64
	_                 [16]byte
	derived           hostmem.Addr
	_                 [96]byte
	bounds            hostmem.Addr
	_                 [88]byte
}

// The genres of components.
const dataComponent, allocatableComponent = 1, 3

// count gives the number of elements of a component whose shape is fixed.
func (c *component) count() int64 {
	count := int64(1)
	for _, b := range hostmem.Slice[struct{ _, lower, _, upper int64 }](c.bounds, uint64(c.rank)) {
		count *= max(b.upper-b.lower+1, 0)
	}
	return count
}

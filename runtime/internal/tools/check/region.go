package check

import (
	"slices"
	"sort"
	"unsafe"

	"github.com/offcc/offcc/internal/wire/checkwire"
	"github.com/offcc/offcc/runtime/internal/emu"
)

// wordBytes is the unit of shadow memory.
const wordBytes = 4

// marks describe the bytes of one word, with a bit for each in every field.
type marks uint16

const (
	// written bytes have been given a value by a copy or by a kernel.
	written marks = 1 << (iota * wordBytes)
	// mirrored bytes were last set by a transfer, when they were equal to the host's.
	mirrored
	// allocated bytes belong to a live block of the heap.
	allocated

	wholeWord = 1<<wordBytes - 1
)

// A region is memory that is shadowed as a whole.
type region struct {
	space      emu.Space
	base, size uint64
	object     checkwire.Object
	// allocation is the address by which the runtime frees it.
	allocation uint64
	// host is the address of the data that it is a copy of, or zero.
	host uint64
	// hostGone is whether the host has unmapped that, as of the launch that began at tick probed.
	hostGone bool
	probed   tick
	// A freed region stays until its address is used again. A dropped one is no longer listed.
	freed, dropped bool
	// A borrowed region is the runtime's, an image's or the host's. It counts as
	// written, and is listed for one launch. An unchecked one has no races either.
	borrowed, unchecked bool

	marks []marks
	cells []cell
	// bytes has the last write of each byte, in the words that are split.
	bytes []stamp
}

// Shadows from this size on are mapped, so that only the pages in use cost memory.
const mapFrom = 32 << 10

func newShadow[T any](n uint64) []T {
	var element T
	size := n * uint64(unsafe.Sizeof(element))
	if size < mapFrom {
		return make([]T, n)
	}
	mapping, err := emu.Map(size)
	if err != nil {
		return make([]T, n)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&mapping[0])), n)
}

func releaseShadow[T any](shadow *[]T) {
	var element T
	if size := len(*shadow) * int(unsafe.Sizeof(element)); size >= mapFrom {
		emu.Unmap(unsafe.Slice((*byte)(unsafe.Pointer(&(*shadow)[0])), size))
	}
	*shadow = nil
}

func (r *region) holds(addr uint64) bool { return addr-r.base < r.size }

// word gives the index of an address's shadow.
func (r *region) word(addr uint64) uint64 { return addr/wordBytes - r.base/wordBytes }

func (r *region) words() uint64 { return r.word(r.base+r.size+wordBytes-1) + 1 }

func (r *region) forgetAccesses() {
	releaseShadow(&r.cells)
	releaseShadow(&r.bytes)
}

func (r *region) release() {
	r.forgetAccesses()
	releaseShadow(&r.marks)
}

// bytesOf has a bit for each byte of addr's word that lies in [addr, end).
func bytesOf(addr, end uint64) marks {
	return marks(1<<min(end-addr, wordBytes)-1) << (addr % wordBytes) & wholeWord
}

func nextWord(addr uint64) uint64 { return addr&^(wordBytes-1) + wordBytes }

// mark sets and unsets fields for the bytes in [addr, end).
func (r *region) mark(addr, end uint64, set, unset marks) {
	for ; addr < end; addr = nextWord(addr) {
		m, bytes := &r.marks[r.word(addr)], bytesOf(addr, end)
		*m = *m&^(bytes*unset) | bytes*set
	}
}

// after gives the index of the first region that ends after an address.
func (c *Checker) after(addr uint64) int {
	return sort.Search(len(c.regions), func(i int) bool { return c.regions[i].base+max(c.regions[i].size, 1) > addr })
}

// live gives the live region that holds an address, or nil.
func (c *Checker) live(addr uint64) *region {
	if i := c.after(addr); i < len(c.regions) && c.regions[i].holds(addr) && !c.regions[i].freed {
		return c.regions[i]
	}
	return nil
}

// add lists a region, in place of any that it overlaps.
func (c *Checker) add(r *region) {
	if !r.unchecked {
		r.marks = newShadow[marks](r.words())
	}
	from := c.after(r.base)
	to := from
	for ; to < len(c.regions) && c.regions[to].base < r.base+max(r.size, 1); to++ {
		c.regions[to].dropped = true
		c.regions[to].release()
	}
	c.regions = slices.Replace(c.regions, from, to, r)
}

func (c *Checker) drop(unwanted func(*region) bool) {
	c.regions = slices.DeleteFunc(c.regions, func(r *region) bool {
		if r.dropped = unwanted(r); r.dropped {
			r.release()
		}
		return r.dropped
	})
}

// borrow makes a region for valid memory that the program has not asked for, or returns nil.
func (c *Checker) borrow(addr uint64) *region {
	span, err := c.memory.Find(emu.Read, addr, 1)
	i := c.after(addr)
	owned := c.memory.Owns(addr)
	if err != nil {
		return nil
	}
	base, end := span.Base, span.Base+span.Size
	for j := i - 1; j >= 0 && c.regions[j].base+c.regions[j].size > base; j-- {
		if r := c.regions[j]; !r.freed {
			base = r.base + r.size
		}
	}
	for j := i; j < len(c.regions) && c.regions[j].base < end; j++ {
		if r := c.regions[j]; !r.freed {
			if end = r.base; r.allocation == span.Base {
				return nil // the padding before a mapping
			}
		}
	}
	// The host orders the uses of the device's output buffer.
	r := &region{base: base, size: end - base, borrowed: true, unchecked: span.ReadOnly || span.Host && owned}
	c.add(r)
	return r
}

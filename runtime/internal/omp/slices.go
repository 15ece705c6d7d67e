package omp

import (
	"slices"

	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/mapping"
)

// withRuns repairs the items that are all or part of a Fortran array with gaps, whose size flang gives as if they had none.
// Such an item gets room for its gaps too, and further items at the end copy its contiguous runs.
func (c *construct) withRuns(items []mapping.Item, entering bool) []mapping.Item {
	all := slices.Clip(items)
	for i := range items {
		if !items[i].Type.Has(mapping.Described) {
			continue
		}
		it := &all[i]
		at := it.Base
		switch {
		case !it.Type.IsMember():
			it.Base = at.Load()
		case i > 0 && items[i-1].Size == hostmem.PointerSize && isPointerTo(items[i-1].Begin, it):
			at = items[i-1].Begin
		default:
			continue
		}
		// An absent dummy's descriptor is all zeros, and flang gives its sections a size.
		if d := hostmem.At[descriptor](at); d.base == 0 && d.version == 0 {
			it.Begin, it.Size, it.Type = 0, 0, it.Type&^mapping.Present
			continue
		}
		part, found := partWithGaps(at, it)
		if !found {
			continue
		}
		run := mapping.Item{Name: it.Name, Type: it.Type & (mapping.To | mapping.From | mapping.Always | mapping.Hold | mapping.Delete)}
		begin, end := part.span()
		it.Begin, it.Size, it.Type = begin, uint64(end-begin), it.Type&^(mapping.To|mapping.From)
		// The usual slice is of an array that is mapped already, and then nothing is copied.
		if _, present := c.directive.Table.Lookup(begin); !run.Type.Has(mapping.To|mapping.From) || entering && present && !run.Type.Has(mapping.Always) {
			continue
		}
		for run.Begin, run.Size = range part.runs {
			run.Base = run.Begin
			all = append(all, run)
		}
	}
	return all
}

// isPointerTo says whether a member's data is reached through the one before.
func isPointerTo(pointer hostmem.Addr, data *mapping.Item) bool {
	const nullPageEnd = 4096
	return pointer >= nullPageEnd && (data.Type.Has(mapping.PointerAndObject) && data.Base == pointer || pointer.Load() == data.Begin)
}

// A part is some of an array's elements, which are numbered from 0 in Fortran's order.
type part struct {
	*descriptor
	first, count int64
}

// partWithGaps gives the elements that an item stands for, if a descriptor starts at a pointer and its array is not contiguous.
func partWithGaps(pointer hostmem.Addr, data *mapping.Item) (part, bool) {
	d := hostmem.At[descriptor](pointer)
	if data.Size == 0 || data.Begin == 0 || data.Type.Has(mapping.Expanded) || d.version != descriptorVersion || data.Size <= d.elementBytes || d.elementBytes == 0 {
		return part{}, false
	}
	begin, end := d.span()
	if data.Begin < begin || data.Begin >= end || data.Size%d.elementBytes != 0 || d.runLength() == d.size() {
		return part{}, false
	}
	p, offset := part{descriptor: d, count: int64(data.Size / d.elementBytes)}, int64(data.Begin-begin)
	for _, dim := range slices.Backward(d.dimensions()) {
		if dim.extent == 1 || dim.stride == 0 {
			continue
		}
		step := max(dim.stride, -dim.stride)
		index := offset / step
		if offset %= step; dim.stride < 0 {
			index = dim.extent - 1 - index
		}
		p.first = p.first*dim.extent + index
	}
	return p, offset == 0 && p.first+p.count <= d.size()
}

// size counts the elements.
func (d *descriptor) size() int64 {
	count := int64(1)
	for _, dim := range d.dimensions() {
		count *= dim.extent
	}
	return count
}

// runLength counts the elements that are contiguous at the start.
func (d *descriptor) runLength() int64 {
	count := int64(1)
	for _, dim := range d.dimensions() {
		if dim.extent != 1 && dim.stride != count*int64(d.elementBytes) {
			break
		}
		count *= dim.extent
	}
	return count
}

// runs gives the start and size of each contiguous run.
func (p part) runs(yield func(hostmem.Addr, uint64) bool) {
	length := p.runLength()
	for next, end := p.first, p.first+p.count; next < end; {
		address, index := p.base, next
		for _, dim := range p.dimensions() {
			address, index = address+hostmem.Addr(index%dim.extent*dim.stride), index/dim.extent
		}
		count := min(length-next%length, end-next)
		if next += count; !yield(address, uint64(count)*p.elementBytes) {
			return
		}
	}
}

// span is as a descriptor's.
func (p part) span() (begin, end hostmem.Addr) {
	if begin, end = p.descriptor.span(); p.count == p.size() {
		return begin, end
	}
	begin, end = end, begin
	for start, size := range p.runs {
		begin, end = min(begin, start), max(end, start+hostmem.Addr(size))
	}
	return begin, end
}

package omp

import (
	"slices"

	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/mapping"
)

// withRuns repairs the items that are whole Fortran arrays with gaps, whose size flang gives as if they had none.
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
		case i > 0 && items[i-1].Size == hostmem.PointerSize:
			at = items[i-1].Begin
		default:
			continue
		}
		d := descriptorWithGaps(at, it)
		if d == nil {
			continue
		}
		run := mapping.Item{Size: d.elementBytes, Name: it.Name, Type: it.Type & (mapping.To | mapping.From | mapping.Always | mapping.Hold | mapping.Delete)}
		begin, end := d.span()
		it.Begin, it.Size, it.Type = begin, uint64(end-begin), it.Type&^(mapping.To|mapping.From)
		// The usual slice is of an array that is mapped already, and then nothing is copied.
		if _, present := c.directive.Table.Lookup(begin); !run.Type.Has(mapping.To|mapping.From) || entering && present && !run.Type.Has(mapping.Always) {
			continue
		}
		var dims []dimension
		for _, dim := range d.dimensions() {
			if len(dims) == 0 && uint64(dim.stride) == run.Size {
				run.Size *= uint64(dim.extent)
			} else {
				dims = slices.Insert(dims, 0, dimension{count: uint64(dim.extent), stride: uint64(dim.stride)})
			}
		}
		all = appendRuns(all, run, d.base, dims)
	}
	return all
}

// descriptorWithGaps gives the descriptor that starts at a pointer, if data is all its elements and they are not contiguous.
func descriptorWithGaps(pointer hostmem.Addr, data *mapping.Item) *descriptor {
	const nullPageEnd = 4096
	if data.Size == 0 || data.Begin == 0 || data.Type.Has(mapping.Expanded) || pointer < nullPageEnd || pointer.Load() != data.Begin {
		return nil
	}
	d := hostmem.At[descriptor](pointer)
	if d.version != descriptorVersion {
		return nil
	}
	size := d.elementBytes
	for _, dim := range d.dimensions() {
		size *= uint64(dim.extent)
	}
	if begin, end := d.span(); size != data.Size || begin == data.Begin && uint64(end-begin) == size {
		return nil
	}
	return d
}

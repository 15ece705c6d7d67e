package mapping

import (
	"slices"

	"github.com/offcc/offcc/runtime/internal/hostmem"
)

// leafSize bounds what an insertion moves.
const leafSize = 128

// ordered is a map sorted by address: a B-tree of two levels, which stays
// within a few cache lines for a handful of keys and quick for millions.
type ordered[V any] struct {
	// Only a sole leaf may be empty. It is kept, so that mapping and unmapping
	// in a loop allocates nothing.
	leaves []leaf[V]
}

type leaf[V any] struct {
	// highest repeats the last key, so that a search need not visit each leaf on its way.
	highest hostmem.Addr
	keys    []hostmem.Addr
	values  []V
}

// A cursor is a place in an ordered map, valid until the map changes.
type cursor struct{ leaf, index int }

// above finds the lowest key that is greater than key.
func (o *ordered[V]) above(key hostmem.Addr) cursor {
	leaves := o.leaves
	if len(leaves) == 0 {
		return cursor{}
	}
	low, high := 0, len(leaves)-1
	for low < high {
		middle := (low + high) >> 1
		if leaves[middle].highest > key {
			high = middle
		} else {
			low = middle + 1
		}
	}
	keys := leaves[low].keys
	first, last := 0, len(keys)
	for first < last {
		if middle := (first + last) >> 1; keys[middle] > key {
			last = middle
		} else {
			first = middle + 1
		}
	}
	return cursor{low, first}
}

// at gives the value at a cursor, or nil past the last.
func (o *ordered[V]) at(c cursor) *V {
	if c.leaf < len(o.leaves) && c.index < len(o.leaves[c.leaf].values) {
		return &o.leaves[c.leaf].values[c.index]
	}
	return nil
}

func (o *ordered[V]) next(c cursor) cursor {
	if c.index+1 == len(o.leaves[c.leaf].keys) {
		return cursor{c.leaf + 1, 0}
	}
	return cursor{c.leaf, c.index + 1}
}

// insert adds a key that is absent.
func (o *ordered[V]) insert(key hostmem.Addr, value V) {
	if len(o.leaves) == 0 {
		o.leaves = append(o.leaves, leaf[V]{})
	}
	c := o.above(key)
	l := &o.leaves[c.leaf]
	if c.index == len(l.keys) {
		l.highest, l.keys, l.values = key, append(l.keys, key), append(l.values, value)
	} else {
		l.keys, l.values = slices.Insert(l.keys, c.index, key), slices.Insert(l.values, c.index, value)
	}
	if len(l.keys) < leafSize {
		return
	}
	const half = leafSize / 2
	upper := leaf[V]{l.highest, slices.Clone(l.keys[half:]), slices.Clone(l.values[half:])}
	clear(l.values[half:])
	l.highest, l.keys, l.values = l.keys[half-1], l.keys[:half], l.values[:half]
	o.leaves = slices.Insert(o.leaves, c.leaf+1, upper)
}

// remove takes out a key that is present.
func (o *ordered[V]) remove(key hostmem.Addr) {
	c := o.above(key - 1)
	l := &o.leaves[c.leaf]
	// Most leaves have a few keys, which a loop moves sooner than slices.Delete has started.
	keys, values, last := l.keys, l.values, len(l.keys)-1
	for i := c.index; i < last; i++ {
		keys[i], values[i] = keys[i+1], values[i+1]
	}
	var none V
	values[last] = none
	l.keys, l.values = keys[:last], values[:last]
	if last > 0 {
		l.highest = keys[last-1]
	} else if len(o.leaves) > 1 {
		o.leaves = slices.Delete(o.leaves, c.leaf, c.leaf+1)
	}
}

// reset empties the map, and keeps one leaf's memory.
func (o *ordered[V]) reset() {
	if len(o.leaves) > 0 {
		clear(o.leaves[1:])
		first := &o.leaves[0]
		first.keys, first.values, o.leaves = first.keys[:0], first.values[:0], o.leaves[:1]
	}
}

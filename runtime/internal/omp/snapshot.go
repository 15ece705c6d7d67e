package omp

import (
	"github.com/offcc/offcc/runtime/internal/core"
	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/mapping"
)

// snapshots are device copies of the Fortran variables that a region privatises, from which its kernel makes its own.
// They are mapped in a table of their own, since the device's may hold an older value of the same variable.
type snapshots struct {
	directive mapping.Directive
	items     []mapping.Item
}

// takeSnapshots copies the marked items, and turns them into literals that point to the copies. It gives nil for none.
func takeSnapshots(q *core.Queue, items []mapping.Item) (*snapshots, error) {
	var all *snapshots
	var params []*mapping.Item
	for i := range items {
		if t := items[i].Type; !t.Has(mapping.Snapshot) || !t.Has(mapping.KernelParam) {
			continue
		}
		// Further items make a variable a descriptor.
		end := i + 1
		for end < len(items) && items[end].Type&(mapping.Snapshot|mapping.KernelParam) == mapping.Snapshot {
			end++
		}
		head, described := items[i], end > i+1
		// A private pointer has the same target as the original, so that is mapped as usual.
		if head.Begin == 0 || described && hostmem.At[descriptor](head.Begin).attribute == pointerAttribute {
			continue
		}
		if all == nil {
			all = &snapshots{directive: mapping.Directive{Table: mapping.NewTable(false), Queue: q}}
		}
		all.items = append(all.items, mapping.Item{Base: head.Base, Begin: head.Begin, Size: head.Size, Type: mapping.To | mapping.KernelParam})
		if described {
			all.addData(head.Begin)
		} else if head.Type.Has(mapping.Typed) {
			all.addComponents(head.Begin, hostmem.At[derivedType](hostmem.Addr(head.Name)))
		}
		for k := i; k < end; k++ {
			items[k] = mapping.Item{Type: mapping.Literal | items[k].Type&mapping.KernelParam}
		}
		params = append(params, &items[i])
	}
	if all == nil {
		return nil, nil
	}
	err := all.directive.EnterRegion(all.items)
	for _, it := range all.items {
		if it.Type.Has(mapping.KernelParam) {
			params[0].Base, params = hostmem.Addr(it.Result), params[1:]
		}
	}
	return all, err
}

func (s *snapshots) release() error {
	if s == nil {
		return nil
	}
	return s.directive.ExitRegion(s.items)
}

// addData lists the elements of the descriptor at an address, with any gaps between them.
func (s *snapshots) addData(at hostmem.Addr) {
	d := hostmem.At[descriptor](at)
	begin, end := d.span()
	if begin == end {
		return
	}
	s.items = append(s.items, mapping.Item{Base: at, Begin: begin, Size: uint64(end - begin), Type: mapping.To | mapping.PointerAndObject})
	if t := d.derivedType(); t != nil && !t.needsNoDestruction {
		s.addElements(d.base, d.dimensions(), t)
	}
}

func (s *snapshots) addElements(first hostmem.Addr, dims []bounds, t *derivedType) {
	if len(dims) == 0 {
		s.addComponents(first, t)
		return
	}
	for i := range dims[0].extent {
		s.addElements(first+hostmem.Addr(i*dims[0].stride), dims[1:], t)
	}
}

// addComponents lists what an object's allocatable components hold, at any depth.
func (s *snapshots) addComponents(object hostmem.Addr, t *derivedType) {
	for _, c := range hostmem.Slice[component](t.components, t.componentCount) {
		switch at := object + hostmem.Addr(c.offset); {
		case c.genre == allocatableComponent:
			s.addData(at)
		case c.genre == dataComponent && c.derived != 0:
			inner := hostmem.At[derivedType](c.derived)
			s.addElements(at, []bounds{{extent: c.count(), stride: inner.bytes}}, inner)
		}
	}
}

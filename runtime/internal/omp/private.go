package omp

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/core"
	"github.com/offcc/offcc/runtime/internal/hook"
	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/mapping"
)

const (
	// Firstprivate variables up to this size travel together, in one copy.
	maxPackedBytes = 4096
	// A private copy keeps the host's alignment up to this.
	privateAlignment = 64
)

// privates are a region's private variables, which share one allocation.
type privates struct {
	addr   backend.DeviceAddr
	size   uint64
	copies []privateCopy
	packed []byte
}

type privateCopy struct {
	item   *mapping.Item
	offset uint64
	packed bool
}

// host gives the address of the variable that is copied. That of an
// attach item is a pointer or descriptor, whose data the table has translated.
func (s *privateCopy) host() hostmem.Addr {
	if s.item.Type.Has(mapping.Attach) {
		return s.item.Base
	}
	return s.item.Begin
}

// create allocates and fills the private variables, and sets their items' results.
func (p *privates) create(q *core.Queue, items []mapping.Item) (err error) {
	p.copies, p.size, p.addr = p.copies[:0], 0, 0
	captures := false
	for i := range items {
		captures = captures || items[i].IsLambdaCapture()
		if it := &items[i]; it.Type.Has(mapping.Private) && !it.Type.Has(mapping.Literal) {
			p.copies = append(p.copies, privateCopy{item: it})
		}
	}
	if len(p.copies) == 0 {
		return nil
	}
	packedSize := p.layOut(captures)
	if p.addr, err = q.Alloc(max(p.size, 1), hook.Variable{}); err != nil {
		return fmt.Errorf("can't allocate %d bytes for private variables: %w", p.size, err)
	}
	p.packed = slices.Grow(p.packed[:0], int(packedSize))[:packedSize]
	for i := range p.copies {
		if err := p.fill(q, &p.copies[i], items, captures); err != nil {
			return err
		}
	}
	if packedSize == 0 {
		return nil
	}
	return q.CopyToDevice(p.addr, p.packed, hook.Variable{})
}

// layOut puts the packed variables first, and gives their size. Those that may
// need a pointer replaced are always packed.
func (p *privates) layOut(captures bool) (packedSize uint64) {
	for i := range p.copies {
		s := &p.copies[i]
		t := s.item.Type
		if s.packed = t.Has(mapping.Attach) || t.Has(mapping.To) && (captures || s.item.Size <= maxPackedBytes); s.packed {
			p.place(s)
		}
	}
	packedSize = p.size
	for i := range p.copies {
		if s := &p.copies[i]; !s.packed {
			p.place(s)
		}
	}
	return packedSize
}

func (p *privates) place(s *privateCopy) {
	host := uint64(s.host()) | privateAlignment
	alignment := host & -host
	s.offset = (p.size + alignment - 1) &^ (alignment - 1)
	p.size = s.offset + s.item.Size
}

func (p *privates) fill(q *core.Queue, s *privateCopy, items []mapping.Item, captures bool) error {
	it, host := s.item, s.host()
	pointee := it.Result
	addr := p.addr + backend.DeviceAddr(s.offset)
	it.Result = addr + backend.DeviceAddr(it.Base-host)
	if !s.packed {
		if !it.Type.Has(mapping.To) {
			return nil
		}
		return q.CopyToDevice(addr, host.Bytes(it.Size), it.Variable())
	}
	bytes := p.packed[s.offset:][:it.Size]
	copy(bytes, host.Bytes(it.Size))
	if it.Type.Has(mapping.Attach) {
		binary.LittleEndian.PutUint64(bytes, uint64(pointee))
	}
	for i := 0; captures && i < len(items); i++ {
		if field := &items[i]; field.IsLambdaCapture() && !field.IsCapturedObject() && host <= field.Base && uint64(field.Base-host)+hostmem.PointerSize <= it.Size {
			binary.LittleEndian.PutUint64(bytes[field.Base-host:], uint64(p.referent(field)))
		}
	}
	return nil
}

// referent gives the device's address for a lambda's reference. clang makes a scalar that only
// the lambda names private in a deferred region, so the table does not know it.
func (p *privates) referent(capture *mapping.Item) backend.DeviceAddr {
	for i := range p.copies {
		s := &p.copies[i]
		if offset := uint64(capture.Begin - s.host()); offset < s.item.Size && s.item.Type.Has(mapping.Implicit) && !s.item.Type.Has(mapping.Attach) {
			return p.addr + backend.DeviceAddr(s.offset+offset)
		}
	}
	return capture.Result
}

func (p *privates) destroy(q *core.Queue) error {
	if p.addr == 0 {
		return nil
	}
	return q.Free(p.addr, p.size, hook.Variable{})
}

package entrycalls

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/wire/tracewire"
)

// Limits for each process.
const (
	maxDevices  = 64
	maxMappings = 1 << 16
)

// The flags of an item, as in LLVM's OpenMPOffloadMappingFlags.
const (
	mapTo       = 0x1
	mapFrom     = 0x2
	mapAlways   = 0x4
	mapDelete   = 0x8
	mapPrivate  = 0x80
	mapLiteral  = 0x100
	mapAttach   = 0x4000
	mapStrided  = 1 << 44
	unseenFlags = mapLiteral | mapAttach
)

type item struct {
	begin, size, flags uint64
	name               string
	hasMapper          bool
}

func newItem(c *Call) item {
	return item{begin: c.Args[1], size: c.Args[2], flags: c.Args[3], hasMapper: c.Args[5] != 0,
		name: strings.Clone(offload.ParseMapName(c.Text).Expression)}
}

func (it *item) has(flags uint64) bool { return it.flags&flags != 0 }

type mapping struct {
	begin, size uint64
	name        string
	references  int
	// countedIn and bornIn are the table's steps, since a directive changes a count only once.
	countedIn, bornIn uint64
}

// A table holds ranges that do not overlap, in order.
type table struct {
	mappings []*mapping
	step     uint64
}

// find gives the first mapping that overlaps an item, or nil and the place for one.
func (t *table) find(it *item) (*mapping, int) {
	i := sort.Search(len(t.mappings), func(i int) bool { return t.mappings[i].begin+t.mappings[i].size > it.begin })
	if i < len(t.mappings) && t.mappings[i].begin < it.begin+max(it.size, 1) {
		return t.mappings[i], i
	}
	return nil, i
}

type entrySet struct {
	kernels map[uint64]string
	globals table
}

func newEntrySet(entries []Entry) *entrySet {
	set := &entrySet{kernels: map[uint64]string{}}
	for _, e := range entries {
		if e.Size == 0 {
			set.kernels[e.Addr] = e.Name
		} else {
			set.globals.mappings = append(set.globals.mappings, &mapping{begin: e.Addr, size: e.Size})
		}
	}
	slices.SortFunc(set.globals.mappings, func(a, b *mapping) int { return cmp.Compare(a.begin, b.begin) })
	return set
}

// A directive applies one construct's items.
type directive struct {
	model          *Model
	base           tracewire.Record
	items          []item
	table, globals *table
}

func (d *directive) copy(kind tracewire.Kind, it *item) {
	if it.size > 0 {
		d.model.add(d.base, kind, it.name, it.begin, 0, it.size)
	}
}

// visible says whether the item is one that the model can follow.
func (d *directive) visible(it *item) bool {
	if it.hasMapper || it.has(mapStrided) {
		d.model.Note("what user-defined mappers and strided updates move can't be seen from a runtime's entry points, and is left out")
		return false
	}
	return !it.has(unseenFlags) && int64(it.size) >= 0
}

func (d *directive) isGlobal(it *item) bool {
	global, _ := d.globals.find(it)
	return global != nil
}

func (d *directive) enter() {
	t := d.table
	t.step++
	for i := range d.items {
		it := &d.items[i]
		if !d.visible(it) {
			continue
		}
		fresh := it.has(mapPrivate)
		if !fresh && !d.isGlobal(it) {
			m := d.findOrCreate(it)
			if m == nil {
				continue
			}
			if fresh = m.bornIn == t.step; m.countedIn != t.step {
				m.references, m.countedIn = m.references+1, t.step
			}
		}
		if it.has(mapTo) && (fresh || it.has(mapAlways)) {
			d.copy(tracewire.CopyToDevice, it)
		}
	}
}

func (d *directive) findOrCreate(it *item) *mapping {
	t := d.table
	m, at := t.find(it)
	switch {
	case m != nil || it.size == 0:
	case len(t.mappings) >= maxMappings:
		d.model.Note("a device has more than %d mappings, and further ones are left out", maxMappings)
	default:
		m = &mapping{begin: it.begin, size: it.size, name: it.name, bornIn: t.step}
		t.mappings = slices.Insert(t.mappings, at, m)
		d.model.add(d.base, tracewire.Alloc, it.name, it.begin, 0, it.size)
	}
	return m
}

// exit counts before it copies, since any item may drop the last reference to another.
func (d *directive) exit() {
	t := d.table
	t.step++
	d.items = slices.DeleteFunc(d.items, func(it item) bool { return !d.visible(&it) || it.has(mapPrivate) })
	for i := range d.items {
		switch m, _ := t.find(&d.items[i]); {
		case m == nil:
		case d.items[i].has(mapDelete):
			m.references = 0
		case m.countedIn != t.step:
			m.references, m.countedIn = max(m.references-1, 0), t.step
		}
	}
	for i := range d.items {
		it := &d.items[i]
		m, _ := t.find(it)
		if it.has(mapFrom) && (m != nil && m.references == 0 || it.has(mapAlways) && (m != nil || d.isGlobal(it))) {
			d.copy(tracewire.CopyFromDevice, it)
		}
	}
	for i := range d.items {
		if m, at := t.find(&d.items[i]); m != nil && m.references == 0 {
			t.mappings = slices.Delete(t.mappings, at, at+1)
			d.model.add(d.base, tracewire.Free, m.name, m.begin, 0, m.size)
		}
	}
}

// update takes data to be mapped when the mappings are not known.
func (d *directive) update(known bool) {
	for i := range d.items {
		it := &d.items[i]
		if !d.visible(it) {
			continue
		}
		if known {
			if m, _ := d.table.find(it); m == nil && !d.isGlobal(it) {
				continue
			}
		}
		if it.has(mapTo) {
			d.copy(tracewire.CopyToDevice, it)
		} else if it.has(mapFrom) {
			d.copy(tracewire.CopyFromDevice, it)
		}
	}
}

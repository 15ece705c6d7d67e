package sancov

// #include "calls.h"
import "C"

import (
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/offcc/offcc/internal/format/offload"
)

// functionEntry is the flag of a PC table.
const functionEntry = 1

// A layout gives each block and each site a stub, whose address stands for its own on the host.
type layout struct {
	functions []offload.ProbedFunction
	stubs     uintptr
	// first holds the number of each function's first stub, and then of the first site's.
	first []int
}

func newLayout(described *offload.Coverage) (*layout, error) {
	l := &layout{functions: described.Functions, first: []int{0}}
	s := newShadow(described.Files)
	for _, f := range l.functions {
		var places []offload.SourceLine
		for _, block := range f.Blocks {
			places = append(places, block.Source)
		}
		s.addFunction(f.Name, places)
		l.first = append(l.first, len(s.places))
	}
	var places []offload.SourceLine
	for _, site := range described.Sites {
		places = append(places, site.Source)
	}
	s.addFunction("offcc_device_trace", places)
	object := s.bytes()
	base := C.sancov_load(unsafe.Pointer(&object[0]), C.size_t(len(object)))
	if base == 0 {
		return nil, errors.New("can't load the object that gives device code its PCs for -fsanitize-coverage\nnote: it needs memfd_create and /proc")
	}
	l.stubs = uintptr(base) + textOffset
	return l, nil
}

func (l *layout) stub(function, block int) uintptr {
	return l.stubs + uintptr((l.first[function]+block)*stubBytes)
}

func (l *layout) siteStub(site int) uintptr { return l.stub(len(l.functions), site) }

// pc is a block's address in the tables, and the return address that its callbacks see.
func (l *layout) pc(function, block int) uint64 {
	return uint64(l.stub(function, block)) + returnOffset
}

// announce copies a table to C memory, and queues the initialiser that takes its bounds.
func announce[T any](c *Consumer, l *layout, initialiser C.uint32_t, content []T) []T {
	table := forever[T](len(content))
	copy(table, content)
	begin := address(unsafe.SliceData(table))
	c.queue(l.stubs, initialiser, begin, begin+uint64(len(table))*uint64(unsafe.Sizeof(table[0])), 1)
	return table
}

// addTables registers the functions that have just these probes, in the order of clang's constructors.
func (c *Consumer) addTables(l *layout, probes offload.Probes) {
	var points []point
	var pcs []uint64
	for i, f := range l.functions {
		for j, block := range f.Blocks {
			if f.Probes != probes || block.Counter == offload.NoCounter {
				continue
			}
			points = append(points, point{counter: block.Counter, stub: l.stub(i, j), tracesPC: probes&offload.TracePC != 0})
			if pcs = append(pcs, l.pc(i, j), 0); j == 0 {
				pcs[len(pcs)-1] = functionEntry
			}
		}
	}
	if probes&offload.TracePCGuard != 0 {
		guards := announce(c, l, C.SANCOV_GUARD_INIT, make([]uint32, len(points)))
		for i := range points {
			points[i].guard = &guards[i]
		}
	}
	if probes&offload.Inline8BitCounters != 0 {
		hits := announce(c, l, C.SANCOV_COUNTERS_INIT, make([]uint8, len(points)))
		for i := range points {
			points[i].hits = &hits[i]
		}
	}
	if probes&offload.InlineBoolFlag != 0 {
		flags := announce(c, l, C.SANCOV_FLAGS_INIT, make([]uint8, len(points)))
		for i := range points {
			points[i].flag = &flags[i]
		}
	}
	if probes&offload.PCTable != 0 && probes&(offload.TracePCGuard|offload.Inline8BitCounters|offload.InlineBoolFlag) != 0 {
		announce(c, l, C.SANCOV_PCS_INIT, pcs)
	}
	if probes&offload.ControlFlow != 0 {
		announce(c, l, C.SANCOV_CFS_INIT, l.controlFlow(probes))
	}
	c.points = append(c.points, points...)
}

// addNearMisses registers the counters of the graded sites, by which a fuzzer finds a byte one bit at a time.
func (c *Consumer) addNearMisses(l *layout, sites []offload.TraceSite) {
	const perSite = 8
	var pcs []uint64
	for i, s := range sites {
		if s.Graded {
			pcs = append(pcs, slices.Repeat([]uint64{l.pc(len(l.functions), i), 0}, perSite)...)
		}
	}
	if pcs == nil {
		return
	}
	// libFuzzer asserts that a table starts with a function.
	pcs[1] = functionEntry
	counters := announce(c, l, C.SANCOV_COUNTERS_INIT, make([]uint8, len(pcs)/2))
	announce(c, l, C.SANCOV_PCS_INIT, pcs)
	for i, s := range sites {
		if s.Graded {
			c.sites[i].misses, counters = counters[:perSite], counters[perSite:]
		}
	}
}

// controlFlow lists each block, its successors, 0, its callees and 0.
func (l *layout) controlFlow(probes offload.Probes) []uint64 {
	var table []uint64
	for i, f := range l.functions {
		if f.Probes != probes {
			continue
		}
		for j, block := range f.Blocks {
			table = append(table, l.pc(i, j))
			for _, successor := range block.Successors {
				table = append(table, l.pc(i, int(successor)))
			}
			table = append(table, 0)
			for _, callee := range block.Callees {
				if callee == offload.IndirectCallee {
					table = append(table, math.MaxUint64)
				} else {
					table = append(table, l.pc(int(callee), 0))
				}
			}
			table = append(table, 0)
		}
	}
	return table
}

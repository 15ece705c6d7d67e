// Package sancov hands what an image's instrumentation recorded to the program's
// SanitizerCoverage callbacks, as if the device's code were one more shared
// library, and to the run's coverage file.
//
// Consumers keep their tables for ever, so those are C memory and never freed.
// A Consumer is for one goroutine at a time, and allocates nothing once warm.
package sancov

/*
#cgo CFLAGS: -Wall -Werror
#cgo LDFLAGS: -ldl
#include <stdlib.h>
#include "calls.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/offcc/offcc/internal/format/offload"
)

// maxHits bounds what one kernel adds to a point: it is all that a byte can tell.
const maxHits = math.MaxUint8

// maxCounters keeps a damaged manifest from asking for all of memory.
const maxCounters = 1 << 26

// A Consumer is the host's side of one loaded image.
type Consumer struct {
	points []point
	sites  []site
	// seen holds the device's counters as they last were, and totals what this process has added to them.
	seen, totals []uint64
	calls        []C.struct_sancov_call
}

// A point is a counter with its entries in the consumers' tables, each nil unless asked for.
type point struct {
	counter    int32
	stub       uintptr
	tracesPC   bool
	guard      *uint32
	hits, flag *uint8
}

type site struct {
	stub     uintptr
	callback C.uint32_t
	// cases is the table of a switch.
	cases []uint64
	// misses, if the site is graded, has a counter for each number of wrong bits.
	misses []uint8
}

// forever allocates zeroed C memory. Like make, it ends the program if there is none.
func forever[T any](count int) []T {
	var element T
	table := unsafe.Slice((*T)(C.malloc(C.size_t(count+1)*C.size_t(unsafe.Sizeof(element)))), count)
	clear(table)
	return table
}

func address[T any](p *T) uint64 { return uint64(uintptr(unsafe.Pointer(p))) }

// Register announces an image's tables to the program.
func Register(described *offload.Coverage) (*Consumer, error) {
	if err := check(described); err != nil {
		return nil, fmt.Errorf("damaged image manifest: %w", err)
	}
	c := &Consumer{seen: make([]uint64, described.Counters)}
	if len(described.Lines) > 0 {
		c.totals = forever[uint64](len(c.seen))
		C.__offcc_coverage_add((*C.uint64_t)(unsafe.SliceData(c.totals)), C.uint64_t(len(c.totals)), C.CString(string(described.Lines)))
	}
	if len(described.Functions) == 0 {
		return c, nil
	}
	l, err := newLayout(described)
	if err != nil {
		return nil, err
	}
	// A PC table must pair off with a table of counters, so each mix of flags has its own.
	var mixes []offload.Probes
	for _, f := range described.Functions {
		if !slices.Contains(mixes, f.Probes) {
			mixes = append(mixes, f.Probes)
			c.addTables(l, f.Probes)
		}
	}
	for i, s := range described.Sites {
		callback, _ := callbackOf(s)
		c.sites = append(c.sites, site{stub: l.siteStub(i), callback: callback, cases: caseTable(s)})
	}
	c.addNearMisses(l, described.Sites)
	c.flush()
	return c, nil
}

func check(described *offload.Coverage) error {
	if described.Counters > maxCounters || len(described.Sites) > 0 && len(described.Functions) == 0 {
		return errors.New("its coverage has an impossible size")
	}
	outside := func(low, count int) func(int32) bool {
		return func(index int32) bool { return int(index) < low || int(index) >= count }
	}
	for _, f := range described.Functions {
		if len(f.Blocks) == 0 || slices.ContainsFunc(f.Blocks, func(b offload.ProbedBlock) bool {
			return outside(offload.NoCounter, int(described.Counters))(b.Counter) ||
				slices.ContainsFunc(b.Successors, outside(0, len(f.Blocks))) ||
				slices.ContainsFunc(b.Callees, outside(offload.IndirectCallee, len(described.Functions)))
		}) {
			return fmt.Errorf("the coverage of %s has an index out of range", f.Name)
		}
	}
	for _, s := range described.Sites {
		if _, ok := callbackOf(s); !ok {
			return fmt.Errorf("no callback traces a %q of %d bytes", s.Kind, s.Bytes)
		}
	}
	return nil
}

func callbackOf(s offload.TraceSite) (callback C.uint32_t, ok bool) {
	size, isPower := C.uint32_t(bits.TrailingZeros32(s.Bytes)), bits.OnesCount32(s.Bytes) == 1
	switch s.Kind {
	case offload.CompareSite:
		return C.SANCOV_CMP + size, isPower && s.Bytes <= 8
	case offload.ConstCompareSite:
		return C.SANCOV_CONST_CMP + size, isPower && s.Bytes <= 8
	case offload.SwitchSite:
		return C.SANCOV_SWITCH, len(s.Cases) > 0
	case offload.LoadSite:
		return C.SANCOV_LOAD + size, isPower && s.Bytes <= 16
	case offload.StoreSite:
		return C.SANCOV_STORE + size, isPower && s.Bytes <= 16
	}
	return 0, false
}

func caseTable(s offload.TraceSite) []uint64 {
	if s.Kind != offload.SwitchSite {
		return nil
	}
	return append(append(forever[uint64](2 + len(s.Cases))[:0], uint64(len(s.Cases)), 8*uint64(s.Bytes)), s.Cases...)
}

func (c *Consumer) queue(stub uintptr, callback C.uint32_t, first, second, times uint64) {
	c.calls = append(c.calls, C.struct_sancov_call{stub: C.uintptr_t(stub), callback: callback,
		first: C.uint64_t(first), second: C.uint64_t(second), times: C.uint32_t(times)})
}

// flush crosses into C once for all the calls.
func (c *Consumer) flush() {
	if len(c.calls) > 0 {
		C.sancov_make_calls(&c.calls[0], C.size_t(len(c.calls)))
		c.calls = c.calls[:0]
	}
}

// Deliver takes the device's counters, which only grow, and the events of its trace.
func (c *Consumer) Deliver(counters, events []uint64) {
	for i := range c.points {
		p := &c.points[i]
		hits := min(counters[p.counter]-c.seen[p.counter], maxHits)
		if hits == 0 {
			continue
		}
		if p.hits != nil {
			*p.hits = uint8(min(uint64(*p.hits)+hits, maxHits))
		}
		if p.flag != nil {
			*p.flag = 1
		}
		if p.guard != nil {
			c.queue(p.stub, C.SANCOV_PC_GUARD, address(p.guard), 0, hits)
		}
		if p.tracesPC {
			c.queue(p.stub, C.SANCOV_PC, 0, 0, hits)
		}
	}
	for i := range c.totals {
		c.totals[i] += counters[i] - c.seen[i]
	}
	copy(c.seen, counters)
	for ; len(events) >= offload.EventWords; events = events[offload.EventWords:] {
		// A stray store of the kernel's may have landed in the trace.
		if events[0] >= uint64(len(c.sites)) {
			continue
		}
		s, second := &c.sites[events[0]], events[2]
		if wrong := bits.OnesCount8(uint8(events[1] ^ second)); s.misses != nil && wrong > 0 {
			s.misses[wrong-1] = 1
		}
		if s.cases != nil {
			second = address(&s.cases[0])
		}
		c.queue(s.stub, s.callback, events[1], second, 1)
	}
	c.flush()
}

// WriteLines writes the run's coverage file, for a process that is about to end without its exit handlers.
func WriteLines() { C.sancov_write_lines() }

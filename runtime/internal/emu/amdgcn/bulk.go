package amdgcn

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/offcc/offcc/runtime/internal/emu"
)

// fewLanes are served faster one by one.
const fewLanes = 4

// Addresses give each lane's flat address as base + high<<32 + (low+add), where
// the last sum wraps at 32 bits.
type addresses struct {
	low, high *vec
	add       uint32
	base      uint64
}

// noBits is the high or the low part of addresses that have none.
var noBits vec

// run does the access for the active lanes.
func (a *access) run(w *wave, at addresses) {
	lanes := w.exec()
	if w.sanitizer != nil && !a.announce(w, lanes, &at) {
		return
	}
	if bits.OnesCount64(lanes) > fewLanes && a.op != emu.Atomic && w.probe == nil && a.bulk(w, lanes, &at) {
		return
	}
	for ; lanes != 0; lanes &= lanes - 1 {
		// A lane changes only its own part of registers, so the others' addresses stay.
		lane := firstLane(lanes)
		if err := a.serve(w, lane, at.base+uint64(at.high[lane])<<32+uint64(at.low[lane]+at.add)); err != nil {
			w.failLane(lane, err)
			return
		}
	}
}

// bulk serves all lanes after one check, if they lie in one allocation. It
// reports no fault, but leaves that to the general path.
func (a *access) bulk(w *wave, lanes uint64, at *addresses) bool {
	f, offsets, low, high := &w.frame, &w.sources[0][0], at.low, at.high
	f.first, f.end = bits.TrailingZeros64(lanes)&^7, (bits.Len64(lanes)+7)&^7
	solid := bits.OnesCount64(lanes) == f.end-f.first
	if !solid {
		// The idle lanes borrow an active one's address.
		spare := &w.sources[1]
		for i, from := range [...]*vec{low, high} {
			simd.broadcast(f, &spare[i], from[firstLane(lanes)])
			simd.merge(&spare[i], from, lanes)
		}
		low, high = &spare[0], &spare[1]
	}
	lowest, highest, alike := simd.bounds(f, offsets, low, high, at.add)
	if !alike || highest-lowest > math.MaxInt32 {
		return false
	}
	host, size := at.base+uint64(high[f.first&63])<<32+uint64(lowest), uint64(highest-lowest)+a.size
	switch space, within := a.locate(host); space {
	case emu.Private:
		return lowest == highest && a.privateRows(w, lanes, uint32(within))
	case emu.Shared:
		if within+size > w.block.ldsBytes {
			return false
		}
		host = uint64(uintptr(unsafe.Pointer(&w.block.lds[0]))) + within
	default:
		if !w.block.cache.Covers(a.op, host, size) {
			return false
		}
	}
	switch {
	case a.op == emu.Read && a.size >= 4:
		a.gather(w, lanes, solid, offsets, lowest, host)
	case a.size == 4:
		scatter[uint32](lanes, w.pair(a.data), offsets, host-uint64(lowest))
	case a.size == 8:
		scatter[uint64](lanes, w.pair(a.data), offsets, host-uint64(lowest))
	default:
		for ; lanes != 0; lanes &= lanes - 1 {
			a.transfer(w, firstLane(lanes), emu.Pointer(host+uint64(offsets[firstLane(lanes)]-lowest)))
		}
	}
	return true
}

func (a *access) gather(w *wave, lanes uint64, solid bool, offsets *vec, lowest uint32, host uint64) {
	for done := uint64(0); done < a.size; done += 8 {
		register, words, gather := w.pair(a.dst+uint16(done/4)), 2, simd.gather64
		if a.size-done == 4 {
			words, gather = 1, simd.gather32
		}
		if solid {
			gather(&w.frame, register, offsets, lowest, host+done)
			continue
		}
		gather(&w.frame, &w.results[0], offsets, lowest, host+done)
		for i := range words {
			simd.merge(&register[i], &w.results[0][i], lanes)
		}
	}
}

func scatter[T uint32 | uint64](lanes uint64, data *pair, offsets *vec, base uint64) {
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := firstLane(lanes)
		*(*T)(emu.Pointer(base + uint64(offsets[lane]))) = get[T](data, lane)
	}
}

package tracereport

import (
	"time"

	"github.com/offcc/offcc/internal/wire/tracewire"
)

// maxRemembered bounds each generation of a recent, and the pairs of lines in trips.
const maxRemembered = 1 << 15

// A recent is a map that forgets what has not been used for long.
type recent[K comparable, V any] struct{ young, old map[K]V }

func (r *recent[K, V]) get(key K) V {
	if value, ok := r.young[key]; ok {
		return value
	}
	return r.old[key]
}

func (r *recent[K, V]) set(key K, value V) {
	if r.young == nil || len(r.young) >= maxRemembered {
		r.old, r.young = r.young, map[K]V{}
	}
	r.young[key] = value
}

// A memory is one device's, in one process.
type memory struct {
	process uint32
	device  int32
}

// activity numbers what happens on a device, so that two moments can be compared.
type activity struct {
	// uses counts the starts and ends of kernels, and copies within the device.
	uses, running, frees uint64
}

type hostRange struct {
	memory
	host, bytes uint64
}

type mappedRange struct {
	hostRange
	by *Variable
}

type deviceBlock struct {
	memory
	addr uint64
}

type allocator struct {
	memory
	by *Variable
}

type lastCopy struct {
	by       *Variable
	kind     tracewire.Kind
	digest   tracewire.Digest
	activity activity
}

// repeats counts the allocations of a line that an earlier one could have served.
type repeats struct {
	times, bytes uint64
	time         time.Duration
	// most is the greatest number of times that one process did the same thing.
	most uint64
	// firsts counts the mappings that are no repeats, scalars and descriptors aside.
	firsts uint64
}

func (r *repeats) add(e *tracewire.Header, times uint64) {
	r.times, r.bytes, r.time, r.most = r.times+1, r.bytes+e.Bytes, r.time+e.Duration, max(r.most, times)
}

// A trip is a copy, and the next copy of the same data.
type trip struct {
	first, second *Variable
	// back is the kind of the second copy.
	back tracewire.Kind
	// again says that both go to the device.
	again bool
}

type tripCounts struct {
	// unchanged and changed count the trips whose two copies both have digests.
	unchanged, changed uint64
	// idle counts the unchanged ones during which the data stayed on a device that ran nothing.
	idle  uint64
	bytes uint64
	time  time.Duration
}

// An advisor looks for waste as the events go by.
type advisor struct {
	devices recent[memory, activity]
	// mapped counts how often a line has mapped a range.
	mapped recent[mappedRange, uint64]
	// owners has the line that allocated a block, and freed what that line has had back.
	owners recent[deviceBlock, *Variable]
	freed  recent[allocator, struct{ spare, reused uint64 }]
	copies recent[hostRange, lastCopy]

	remapped, reallocated map[*Variable]*repeats
	trips                 map[trip]*tripCounts
}

func entry[K comparable, V any](m *map[K]*V, key K) *V {
	if *m == nil {
		*m = map[K]*V{}
	}
	if (*m)[key] == nil {
		(*m)[key] = new(V)
	}
	return (*m)[key]
}

func (a *advisor) add(e *tracewire.Record, v *Variable) {
	where := memory{e.Process, e.Device}
	now := a.devices.get(where)
	switch e.Kind {
	case tracewire.KernelLaunch:
		now.uses, now.running = now.uses+1, now.running+1
	case tracewire.KernelDone:
		now.uses, now.running = now.uses+1, max(now.running, 1)-1
	case tracewire.CopyOnDevice:
		now.uses++
	case tracewire.Free:
		now.frees++
		a.free(deviceBlock{where, e.Addr})
	case tracewire.Alloc:
		a.alloc(e, v, where)
		return
	case tracewire.CopyToDevice, tracewire.CopyFromDevice:
		if e.Host != 0 && e.Bytes >= tracewire.MinDigestBytes {
			a.copy(&e.Header, hostRange{where, e.Host, e.Bytes}, lastCopy{v, e.Kind, e.Digest, now})
		}
		return
	}
	a.devices.set(where, now)
}

func (a *advisor) alloc(e *tracewire.Record, v *Variable, where memory) {
	switch {
	case e.Host != 0 && e.Bytes >= tracewire.MinDigestBytes:
		key := mappedRange{hostRange{where, e.Host, e.Bytes}, v}
		times := a.mapped.get(key) + 1
		if a.mapped.set(key, times); times > 1 {
			entry(&a.remapped, v).add(&e.Header, times)
		} else {
			entry(&a.remapped, v).firsts++
		}
	case e.Host == 0 && e.Region == "":
		a.owners.set(deviceBlock{where, e.Addr}, v)
		if blocks := a.freed.get(allocator{where, v}); blocks.spare > 0 {
			blocks.spare, blocks.reused = blocks.spare-1, blocks.reused+1
			a.freed.set(allocator{where, v}, blocks)
			entry(&a.reallocated, v).add(&e.Header, blocks.reused+1)
		}
	}
}

func (a *advisor) free(block deviceBlock) {
	if owner := a.owners.get(block); owner != nil {
		a.owners.set(block, nil)
		blocks := a.freed.get(allocator{block.memory, owner})
		blocks.spare++
		a.freed.set(allocator{block.memory, owner}, blocks)
	}
}

// copy trusts only digests: without a kernel of ours, a library may still have used the data.
func (a *advisor) copy(e *tracewire.Header, data hostRange, this lastCopy) {
	last := a.copies.get(data)
	a.copies.set(data, this)
	key := trip{last.by, this.by, this.kind, last.kind == this.kind}
	if key.again && this.kind == tracewire.CopyFromDevice || last.digest == 0 || this.digest == 0 || len(a.trips) >= maxRemembered && a.trips[key] == nil {
		return
	}
	counts := entry(&a.trips, key)
	unused := last.activity.uses == this.activity.uses && this.activity.running == 0
	// After a kernel, the same data may be going to the device to undo what that did.
	if last.digest != this.digest || this.kind == tracewire.CopyToDevice && !key.again && !unused {
		counts.changed++
		return
	}
	counts.unchanged, counts.bytes, counts.time = counts.unchanged+1, counts.bytes+e.Bytes, counts.time+e.Duration
	if unused && (this.kind == tracewire.CopyFromDevice || last.activity.frees == this.activity.frees) {
		counts.idle++
	}
}

package standin

import (
	"slices"

	"github.com/offcc/offcc/runtime/internal/emu"
)

const (
	globalSegment, groupSegment             = 0, 3
	kernargInit, fineGrained, coarseGrained = 1, 2, 4
)

type hsaPool struct {
	owner          *agent
	segment, flags uint32
	size           uint64
}

// A hostBlock is an allocation from a CPU's pool.
type hostBlock struct {
	span
	pool *hsaPool
	// users are the GPUs that have been allowed access.
	users []*agent
}

// A lock is the client's own memory, which GPUs see lockOffset further on.
type lock struct {
	span
	users []*agent
}

const lockOffset = 1 << 56

func (d *hsaDriver) agentIteratePools(t *thread, h handle, callback, data pointer) hsaStatus {
	a := d.agent(h)
	if a == nil {
		return t.deny(hsaInvalidAgent, "%#x is not an agent", h)
	}
	return t.iterate(a.pools, callback, data)
}

func (d *hsaDriver) poolGetInfo(t *thread, h handle, which uint32, out pointer) hsaStatus {
	const segment, globalFlags, size, allocAllowed = 0, 1, 2, 5
	switch pool := d.pools[h]; {
	case pool == nil:
		return t.deny(hsaInvalidPool, "%#x is not a pool", h)
	case which == segment:
		store(t, out, pool.segment)
	case which == globalFlags && pool.segment == globalSegment:
		store(t, out, pool.flags)
	case which == size:
		store(t, out, pool.size)
	case which == allocAllowed:
		store(t, out, pool.segment == globalSegment)
	default:
		return t.deny(hsaInvalidArgument, "attribute %d is undefined for this pool", which)
	}
	return hsaSuccess
}

func (d *hsaDriver) poolAllocate(t *thread, h handle, size uint64, flags uint32, out pointer) hsaStatus {
	pool := d.pools[h]
	switch {
	case pool == nil || pool.segment != globalSegment:
		return t.deny(hsaInvalidPool, "%#x is not a pool to allocate from", h)
	case size == 0 || flags != 0:
		return t.deny(hsaInvalidArgument, "the size is %d and the flags are %#x", size, flags)
	case size > pool.size:
		return hsaInvalidAllocation
	}
	var addr uint64
	if g := pool.owner.gpu; g != nil {
		addr, _ = g.alloc(size)
	} else if block, ok := d.allocShared(size); ok {
		addr, d.hostBlocks[block.base] = block.base, &hostBlock{span: block, pool: pool}
		d.count("host memory", 1)
	}
	if addr == 0 {
		return hsaOutOfResources
	}
	store(t, out, addr)
	return hsaSuccess
}

func (d *hsaDriver) poolFree(t *thread, addr uint64) hsaStatus {
	if block := d.hostBlocks[addr]; block != nil {
		t.requireUnused(block.span)
		for _, a := range block.users {
			a.Memory().Unpin(addr)
		}
		scribble(block.span)
		delete(d.hostBlocks, addr)
		d.count("host memory", -1)
		return hsaSuccess
	}
	for _, g := range d.gpus {
		if g.free(t, addr) {
			return hsaSuccess
		}
	}
	return t.deny(hsaInvalidAllocation, "%#x is not a live allocation", addr)
}

// readGPUs gives nil unless the list is of GPUs alone.
func (d *hsaDriver) readGPUs(t *thread, list pointer, count uint32) []*agent {
	var gpus []*agent
	for i := range pointer(count) {
		a := d.agent(handle(t.readWord(list + 8*i)))
		if a == nil || a.gpu == nil {
			return nil
		}
		gpus = append(gpus, a)
	}
	return gpus
}

func (d *hsaDriver) agentsAllowAccess(t *thread, count uint32, list, flags pointer, addr uint64) hsaStatus {
	block, users := d.hostBlocks[addr], d.readGPUs(t, list, count)
	if block == nil || users == nil || flags != 0 {
		return t.deny(hsaInvalidArgument, "it takes a host allocation, a list of GPUs and no flags")
	}
	for _, a := range block.users {
		a.Memory().Unpin(addr)
	}
	block.users = users
	for _, a := range users {
		a.Memory().Pin(addr, block.size)
	}
	return hsaSuccess
}

func (d *hsaDriver) hostBlockAt(addr, size uint64) *hostBlock {
	for _, block := range d.hostBlocks {
		if block.holds(addr, size) {
			return block
		}
	}
	return nil
}

func (d *hsaDriver) memoryLock(t *thread, host pointer, size uint64, list pointer, count uint32, out pointer) hsaStatus {
	l := &lock{span: span{uint64(host) + lockOffset, size}, users: d.readGPUs(t, list, count)}
	switch {
	case host == 0 || size == 0 || l.users == nil:
		return t.deny(hsaInvalidArgument, "it takes some memory and a list of GPUs")
	case d.arena.holds(uint64(host), 1):
		return t.deny(hsaInvalidArgument, "the memory is the runtime's own")
	}
	for _, other := range d.locks {
		if other.holds(l.base, 1) || l.holds(other.base, 1) {
			return t.deny(hsaError, "overlapping locks need not be coherent")
		}
	}
	d.locks[host] = l
	d.count("lock", 1)
	store(t, out, l.base)
	return hsaSuccess
}

func (d *hsaDriver) memoryUnlock(t *thread, host pointer) hsaStatus {
	l := d.locks[host]
	if l == nil {
		return t.deny(hsaError, "%#x is not locked", host)
	}
	t.requireUnused(l.span)
	delete(d.locks, host)
	d.count("lock", -1)
	return hsaSuccess
}

// engineReaches says whether a GPU's DMA engine may use memory of the given owner.
func (d *hsaDriver) engineReaches(engine, owner *agent, addr, size uint64) bool {
	if owner.gpu != nil {
		return owner == engine && !d.arena.holds(addr, 1) && engine.reaches(addr, size)
	}
	for _, l := range d.locks {
		if l.holds(addr, size) {
			return slices.Contains(l.users, engine)
		}
	}
	block := d.hostBlockAt(addr, size)
	return block != nil && slices.Contains(block.users, engine)
}

func (d *hsaDriver) memoryAsyncCopy(t *thread, dst uint64, dstAgent handle, src uint64, srcAgent handle, size uint64, count uint32, list pointer, completion handle) hsaStatus {
	to, from, done := d.agent(dstAgent), d.agent(srcAgent), d.signals[completion]
	switch {
	case to == nil || from == nil || to.gpu == nil && from.gpu == nil:
		return t.deny(hsaInvalidAgent, "it takes two agents, and a GPU among them")
	case done == nil:
		return t.deny(hsaInvalidSignal, "%#x is not a live signal", completion)
	case (count == 0) != (list == 0) || dst < src+size && src < dst+size:
		return t.deny(hsaInvalidArgument, "the list of signals is wrong, or the ranges overlap")
	case size == 0:
		return hsaSuccess
	}
	engine := from
	if from.gpu == nil {
		engine = to
	}
	valid := func(t *thread) bool {
		ok := d.engineReaches(engine, to, dst, size) && d.engineReaches(engine, from, src, size)
		if !ok {
			t.violation("the GPU can't reach %d bytes at both %#x and %#x", size, dst, src)
		}
		return ok
	}
	if !valid(t) {
		return hsaInvalidArgument
	}
	dependencies, profiled := words(t.read(list, 8*uint64(count))), d.profilesCopies
	done.producer = engine.queue(append([]uint64{dst, src, uint64(completion)}, dependencies...), func(t *thread) {
		if !d.await(t, dependencies) || engine.failed {
			return
		}
		start := systemTicks()
		switch engine.copied++; {
		case !valid(t) || engine.copied == d.server.config.FailAtCopy:
			done.value, engine.failed = 0, true // and so negative below
		case dst >= lockOffset:
			t.write(pointer(dst-lockOffset), emu.Bytes(src, size))
		case src >= lockOffset:
			t.readInto(emu.Bytes(dst, size), pointer(src-lockOffset))
		default:
			copy(emu.Bytes(dst, size), emu.Bytes(src, size))
		}
		if done.value--; profiled {
			done.stamps = &stamps{start: start, end: systemTicks()}
		}
	})
	return hsaSuccess
}

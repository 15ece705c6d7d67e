package cpu

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"
	"syscall"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/hostmem"
)

const (
	// Small blocks are powers of two, cut from chunks and never unmapped.
	minShift   = 8
	maxShift   = 17
	chunkBytes = 1 << 20
	pageBytes  = 4096
	// A few freed large blocks are kept, since faulting their pages in again
	// costs several times what copying into them does.
	maxIdleBlocks = 16
	maxIdleBytes  = 1 << 30
	hugePageBytes = 2 << 20
)

// A pool hands out memory that neither Go nor malloc manages.
type pool struct {
	mu     sync.Mutex
	blocks map[hostmem.Addr]*block
	small  [maxShift + 1][]*block
	// idle lists freed large blocks, oldest first.
	idle      []*block
	idleBytes uint64
	chunks    [][]byte
	// rest is the part of the latest chunk that is not cut yet.
	rest []byte
	// recent has some of the small blocks, by address, which spares most frees a look in the map.
	recent [64]*block
}

type block struct {
	bytes []byte
	live  bool
}

func (p *pool) alloc(size uint64) (addr hostmem.Addr, err error) {
	p.mu.Lock()
	var b *block
	if size <= 1<<maxShift {
		b, err = p.takeSmall(max(bits.Len64(max(size, 1)-1), minShift))
	} else {
		b, err = p.takeLarge(size)
	}
	if err == nil {
		b.live, addr = true, hostmem.AddrOf(b.bytes)
		if size <= 1<<maxShift {
			*p.recentAt(addr) = b
		}
	}
	p.mu.Unlock()
	return addr, err
}

func (p *pool) recentAt(addr hostmem.Addr) **block {
	return &p.recent[addr>>minShift%hostmem.Addr(len(p.recent))]
}

func (p *pool) takeSmall(shift int) (*block, error) {
	if list := p.small[shift]; len(list) > 0 {
		p.small[shift] = list[:len(list)-1]
		return list[len(list)-1], nil
	}
	size := 1 << shift
	if len(p.rest) < size {
		chunk, err := p.mapPages(chunkBytes)
		if err != nil {
			return nil, err
		}
		p.chunks, p.rest = append(p.chunks, chunk), chunk
	}
	b := p.newBlock(p.rest[:size])
	p.rest = p.rest[size:]
	return b, nil
}

func (p *pool) takeLarge(size uint64) (*block, error) {
	if size > math.MaxInt64-pageBytes {
		return nil, backend.ErrOutOfMemory
	}
	for i, b := range slices.Backward(p.idle) {
		if have := uint64(len(b.bytes)); have >= size && have-size <= size/4 {
			p.idle, p.idleBytes = slices.Delete(p.idle, i, i+1), p.idleBytes-have
			return b, nil
		}
	}
	pages, err := p.mapPages((size + pageBytes - 1) &^ (pageBytes - 1))
	if err != nil {
		return nil, err
	}
	if size >= hugePageBytes {
		// Only advice: a kernel without huge pages refuses it.
		_ = syscall.Madvise(pages, syscall.MADV_HUGEPAGE)
	}
	return p.newBlock(pages), nil
}

func (p *pool) newBlock(bytes []byte) *block {
	if p.blocks == nil {
		p.blocks = make(map[hostmem.Addr]*block)
	}
	b := &block{bytes: bytes}
	p.blocks[hostmem.AddrOf(bytes)] = b
	return b
}

func (p *pool) mapPages(size uint64) ([]byte, error) {
	for {
		pages, err := syscall.Mmap(-1, 0, int(size), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
		if err == nil {
			return pages, nil
		}
		if len(p.idle) == 0 {
			return nil, backend.ErrOutOfMemory
		}
		if err := p.dropOldest(); err != nil {
			return nil, err
		}
	}
}

func (p *pool) dropOldest() error {
	bytes := p.idle[0].bytes
	p.idle, p.idleBytes = slices.Delete(p.idle, 0, 1), p.idleBytes-uint64(len(bytes))
	delete(p.blocks, hostmem.AddrOf(bytes))
	return syscall.Munmap(bytes)
}

func (p *pool) free(addr hostmem.Addr) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := *p.recentAt(addr)
	if b == nil || hostmem.AddrOf(b.bytes) != addr {
		b = p.blocks[addr]
	}
	if b == nil || !b.live {
		return fmt.Errorf("can't free %#x: it is not the start of a live device allocation", addr)
	}
	b.live = false
	if len(b.bytes) <= 1<<maxShift {
		shift := bits.TrailingZeros(uint(len(b.bytes)))
		p.small[shift] = append(p.small[shift], b)
		return nil
	}
	p.idle, p.idleBytes = append(p.idle, b), p.idleBytes+uint64(len(b.bytes))
	for len(p.idle) > maxIdleBlocks || p.idleBytes > maxIdleBytes {
		if err := p.dropOldest(); err != nil {
			return err
		}
	}
	return nil
}

func (p *pool) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var errs []error
	for _, b := range p.blocks {
		if len(b.bytes) > 1<<maxShift {
			errs = append(errs, syscall.Munmap(b.bytes))
		}
	}
	for _, chunk := range p.chunks {
		errs = append(errs, syscall.Munmap(chunk))
	}
	clear(p.small[:])
	clear(p.recent[:])
	p.blocks, p.idle, p.idleBytes, p.chunks, p.rest = nil, nil, 0, nil, nil
	return errors.Join(errs...)
}

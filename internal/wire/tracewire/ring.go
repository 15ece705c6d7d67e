package tracewire

import (
	"fmt"
	"sync/atomic"
	"unsafe"
)

// RingBytes is the size of a Ring's memory.
const RingBytes = int(unsafe.Sizeof(Ring{}))

const ringCapacity = 1 << 20

// A Ring is shared memory that carries one process's records to the tracer, so
// what was written survives a crash. It has one writer and one reader at a time.
type Ring struct {
	// written and read count bytes since the start. Each has a cache line to itself.
	written atomic.Uint64
	_       [56]byte
	read    atomic.Uint64
	// Lost counts the records that the writer had to drop.
	Lost atomic.Uint64
	// Closed is set by a tracer that wants no more.
	Closed atomic.Bool
	_      [44]byte
	data   [ringCapacity]byte
}

// RingAt views RingBytes of memory, zero at first, as a ring.
func RingAt(memory []byte) *Ring { return (*Ring)(unsafe.Pointer(&memory[:RingBytes][0])) }

// Write adds a batch if there is room. It says when the reader should be woken:
// as the ring becomes half full, and while it is full.
func (r *Ring) Write(batch []byte) (written, wake bool) {
	at, size := r.written.Load(), uint64(len(batch))
	used := at - r.read.Load()
	if used > ringCapacity-size {
		return false, true
	}
	n := copy(r.data[at%ringCapacity:], batch)
	copy(r.data[:], batch[n:])
	r.written.Store(at + size)
	return true, used < ringCapacity/2 && used+size >= ringCapacity/2
}

// Drain takes out the records that are there. Each is valid during its call.
func (r *Ring) Drain(take func(*Record)) error {
	at, end := r.read.Load(), r.written.Load()
	if end-at > ringCapacity {
		return fmt.Errorf("%w: the ring claims to hold %d bytes of %d", ErrDamaged, end-at, ringCapacity)
	}
	// The program can write to the ring at any time, so only a copy is checked and used.
	buffer := make([]byte, min(end-at, 32<<10))
	var record Record
	for at != end {
		chunk := buffer[:min(end-at, uint64(len(buffer)))]
		n := copy(chunk, r.data[at%ringCapacity:])
		copy(chunk[n:], r.data[:])
		last := uint64(len(chunk)) == end-at
		for len(chunk) >= MaxBytes || last && len(chunk) > 0 {
			if err := record.Decode(chunk); err != nil {
				return err
			}
			chunk, at = chunk[record.Size:], at+uint64(record.Size)
			take(&record)
		}
		r.read.Store(at)
	}
	return nil
}

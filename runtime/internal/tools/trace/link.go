package trace

import (
	"errors"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/offcc/offcc/internal/wire/tracewire"
	"github.com/offcc/offcc/runtime/internal/tools/connection"
)

// A link carries records to a tracer that has no eBPF.
type link struct {
	mu     sync.Mutex
	ring   *tracewire.Ring
	tracer *connection.Connection
	// patience is how long to wait for room once the program has closed the socket. The tracer then polls, if it is there.
	patience time.Duration
}

var recording atomic.Pointer[link]

// UseRing sends records to the ring that came with a tracer's answer. Only the first tracer gets them.
func UseRing(tracer *connection.Connection) (used bool, err error) {
	if tracer.File < 0 {
		return false, errors.New("its buffer did not arrive: are too many files open?")
	}
	if recording.Load() != nil {
		return false, nil
	}
	memory, err := syscall.Mmap(tracer.File, 0, tracewire.RingBytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		return false, err
	}
	recording.Store(&link{ring: tracewire.RingAt(memory), tracer: tracer, patience: 5 * time.Second})
	return true, nil
}

// write waits while the ring is full and the tracer is there to empty it.
func (l *link) write(batch []byte, count uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	const pause = 200 * time.Microsecond
	for waited := time.Duration(0); !l.ring.Closed.Load(); waited += pause {
		written, wake := l.ring.Write(batch)
		reached := wake && l.wake()
		if written {
			return
		}
		if !reached && waited >= l.patience {
			l.patience = 0
			l.ring.Lost.Add(count)
			return
		}
		time.Sleep(pause)
	}
	// The socket stays open, since its number may be the program's by now.
	recording.CompareAndSwap(l, nil)
}

func (l *link) wake() bool {
	err := l.tracer.Wake()
	if err == syscall.EPIPE || err == syscall.ECONNRESET {
		l.ring.Closed.Store(true)
	}
	return err == nil
}

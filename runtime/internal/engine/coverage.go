package engine

import (
	"sync"
	"unsafe"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/sancov"
)

// probes is the instrumentation of a module, laid out as offload.Coverage says.
type probes struct {
	consumer             *sancov.Consumer
	stateAddr, traceAddr backend.DeviceAddr

	// tracing is held around each kernel of a module with a trace, since there is one buffer.
	tracing sync.Mutex
	// mu guards the consumer and the copies. state ends with the trace's cursor.
	mu                   sync.Mutex
	state, events, zeros []uint64
}

func (m *Module) openProbes() (err error) {
	described := m.Image.Manifest.Coverage
	if described == nil || m.probes != nil {
		return nil
	}
	p := &probes{}
	if p.stateAddr, err = m.loaded.Global(described.State); err != nil {
		return err
	}
	if described.Trace != "" {
		if p.traceAddr, err = m.loaded.Global(described.Trace); err != nil {
			return err
		}
		p.events, p.zeros = make([]uint64, offload.TraceCapacity*offload.EventWords), make([]uint64, 1+len(described.Sites))
	}
	if p.consumer, err = sancov.Register(described); err != nil {
		return err
	}
	p.state, m.probes = make([]uint64, described.Counters+1), p
	return nil
}

func wordBytes(words []uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}

// runProbed runs a kernel and brings back what it recorded, even if it failed: only a real GPU is lost then.
func (q *Queue) runProbed(k *Kernel, r *resolvedKernel) error {
	p := k.Module.probes
	if p.traceAddr != 0 {
		p.tracing.Lock()
		defer p.tracing.Unlock()
	}
	err := q.runBare(k, r)
	if failure := q.collect(p); err == nil {
		err = failure
	}
	return err
}

func (q *Queue) collect(p *probes) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := q.read(wordBytes(p.state), p.stateAddr); err != nil {
		return err
	}
	cursor := len(p.state) - 1
	events := p.events[:min(min(p.state[cursor], offload.TraceCapacity)*offload.EventWords, uint64(len(p.events)))]
	if len(events) > 0 {
		if err := q.read(wordBytes(events), p.traceAddr); err != nil {
			return err
		}
		if err := q.write(p.stateAddr+backend.DeviceAddr(8*cursor), wordBytes(p.zeros)); err != nil {
			return err
		}
	}
	p.consumer.Deliver(p.state[:cursor], events)
	return nil
}

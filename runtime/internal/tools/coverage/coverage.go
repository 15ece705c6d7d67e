// Package coverage brings back what an instrumented image has recorded after
// each of its kernels, and hands that to package sancov. It is safe for
// concurrent use.
package coverage

import (
	"errors"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/hook"
	"github.com/offcc/offcc/runtime/internal/sancov"
)

// A collector serves one device.
type collector struct {
	// modules maps each instrumented backend.Module to its *probes, and count counts them.
	modules sync.Map
	count   atomic.Int32
}

// Attach is for a hook.Tool.
func Attach(backend.Device) hook.Subscriber { return new(collector) }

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

func (c *collector) Listen(loading bool) (hook.Listener, hook.Kinds) {
	if !loading && c.count.Load() == 0 {
		return nil, 0
	}
	return c, 1<<hook.ImageLoad | 1<<hook.ImageUnload | 1<<hook.Launch
}

// launched gives the probes of a launch, or nil.
func (c *collector) launched(e *hook.Event) *probes {
	if e.Kind != hook.Launch {
		return nil
	}
	found, _ := c.modules.Load(e.Module)
	p, _ := found.(*probes)
	return p
}

func (c *collector) Before(e *hook.Event) {
	if p := c.launched(e); p != nil && p.traceAddr != 0 {
		p.tracing.Lock()
	}
}

func (c *collector) After(e *hook.Event) error {
	switch p := c.launched(e); {
	case p != nil:
		if p.traceAddr != 0 {
			defer p.tracing.Unlock()
		}
		// Even a kernel that failed has counts: only a real GPU is lost then.
		return p.collect(e.Stream)
	case e.Kind == hook.ImageLoad && e.Err == nil && e.Image.Manifest.Coverage != nil:
		return c.add(e.Module, e.Image.Manifest.Coverage)
	case e.Kind == hook.ImageUnload:
		if _, had := c.modules.LoadAndDelete(e.Module); had {
			c.count.Add(-1)
		}
	}
	return nil
}

func (*collector) Finish() {}

func (c *collector) add(module backend.Module, described *offload.Coverage) (err error) {
	p := &probes{}
	if p.stateAddr, err = module.Global(described.State); err != nil {
		return err
	}
	if described.Trace != "" {
		if p.traceAddr, err = module.Global(described.Trace); err != nil {
			return err
		}
		p.events, p.zeros = make([]uint64, offload.TraceCapacity*offload.EventWords), make([]uint64, 1+len(described.Sites))
	}
	if p.consumer, err = sancov.Register(described); err != nil {
		return err
	}
	p.state = make([]uint64, described.Counters+1)
	c.modules.Store(module, p)
	c.count.Add(1)
	return nil
}

func wordBytes(words []uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}

func (p *probes) collect(s backend.Stream) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := errors.Join(s.CopyFromDevice(wordBytes(p.state), p.stateAddr), s.Sync()); err != nil {
		return err
	}
	cursor := len(p.state) - 1
	events := p.events[:min(min(p.state[cursor], offload.TraceCapacity)*offload.EventWords, uint64(len(p.events)))]
	if len(events) > 0 {
		err := errors.Join(s.CopyFromDevice(wordBytes(events), p.traceAddr),
			s.CopyToDevice(p.stateAddr+backend.DeviceAddr(8*cursor), wordBytes(p.zeros)), s.Sync())
		if err != nil {
			return err
		}
	}
	p.consumer.Deliver(p.state[:cursor], events)
	return nil
}

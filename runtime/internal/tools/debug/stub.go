// Package debug is the program's side of offcc debug: it stops the emulators'
// kernels, and shows their state, as package debugwire describes.
//
// One stub serves all of a process's emulated devices, and lets one launch run
// at a time. That launch's goroutine answers requests; another reads them.
package debug

import (
	"maps"
	"math/bits"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/wire/debugwire"
	"github.com/offcc/offcc/internal/wire/toolwire"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/emu"
)

// Start takes over the channel to the debugger.
func Start(channel *toolwire.Channel) *Stub {
	s := &Stub{channel: channel, requests: make(chan *debugwire.Request), images: map[backend.Module]*image{}}
	s.breakpoints.Store(&breakpoints{})
	go s.listen()
	return s
}

// breakpoints maps an image's number and the start of a span to its end. It is replaced, never changed.
type breakpoints map[int]map[uint64]uint64

type image struct {
	number int
	// container is nil once the debugger has it.
	container []byte
}

// A Stub is an emu.Observer.
type Stub struct {
	channel     *toolwire.Channel
	requests    chan *debugwire.Request
	breakpoints atomic.Pointer[breakpoints]
	interrupted atomic.Bool

	loading sync.Mutex
	images  map[backend.Module]*image
	loaded  int

	// launch is held from BeginLaunch to EndLaunch, and guards the rest.
	launch sync.Mutex
	// here describes the current team.
	here    debugwire.Event
	started uint64
	waves   []emu.Wave
	// entered holds the breakpoints that each wave has reached, while its threads are not yet settled.
	entered map[emu.Wave][]debugwire.Span
	step    *debugwire.Step
}

func (s *Stub) listen() {
	for {
		request := new(debugwire.Request)
		if s.channel.Receive(request) != nil {
			// A program whose debugger has gone must not run on unwatched, or wait for ever.
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			return
		}
		switch request.Op {
		case debugwire.Interrupt:
			s.interrupted.Store(true)
		case debugwire.SetBreakpoints:
			all := maps.Clone(*s.breakpoints.Load())
			all[request.Image] = map[uint64]uint64{}
			for _, span := range request.Spans {
				all[request.Image][span.Low] = span.High
			}
			s.breakpoints.Store(&all)
		default:
			s.requests <- request
		}
	}
}

func (s *Stub) Loaded(module backend.Module, loaded *offload.Image) {
	// The image came out of a container, so it fits in one.
	container, _ := offload.Encode(loaded)
	s.loading.Lock()
	defer s.loading.Unlock()
	s.images[module] = &image{number: s.loaded, container: container}
	s.loaded++
}

func (s *Stub) BeginLaunch(size backend.Dim3) {
	s.launch.Lock()
	s.started, s.here.Teams = 0, uint64(size[0])*uint64(size[1])*uint64(size[2])
}

func (s *Stub) EndLaunch() {
	s.waves, s.step = nil, nil
	s.launch.Unlock()
}

func (s *Stub) BeginBlock(kernel emu.Kernel, _ backend.Dim3, waves []emu.Wave) {
	s.loading.Lock()
	current := s.images[waves[0].(emu.Inspector).Module()]
	s.loading.Unlock()
	size := int(kernel.Limits().WavefrontSize)
	s.here = debugwire.Event{Image: current.number, Kernel: kernel.Name(), Team: s.started, Teams: s.here.Teams,
		WavefrontSize: size, Threads: (len(waves)-1)*size + waves[len(waves)-1].(emu.Inspector).Lanes()}
	s.waves, s.entered = waves, map[emu.Wave][]debugwire.Span{}
	s.started++
	if current.container != nil {
		event := s.event(debugwire.Loaded, nil, 0)
		event.Container, current.container = current.container, nil
		s.stop(event)
	}
}

func (s *Stub) EndBlock() {
	if s.waves = nil; s.step != nil && s.step.Team == s.here.Team {
		s.stop(s.event(debugwire.TeamEnded, nil, 0))
	}
}

// stepping gives the thread under a step as a mask, which is empty for other waves.
func (s *Stub) stepping(wave emu.Wave) (lane emu.LaneMask, active bool) {
	if s.step == nil || s.step.Thread < 0 || s.step.Thread >= s.here.Threads {
		return 0, false
	}
	if s.waves[s.step.Thread/s.here.WavefrontSize] != wave {
		return 0, true
	}
	return 1 << (s.step.Thread % s.here.WavefrontSize), true
}

func (s *Stub) KeepsTurn(wave emu.Wave) bool {
	lane, _ := s.stepping(wave)
	return lane != 0
}

func (s *Stub) Instruction(wave emu.Wave, pc uint64, _ emu.LaneMask) error {
	inspector := wave.(emu.Inspector)
	lanes, next, settled := inspector.Position()
	if end, ok := (*s.breakpoints.Load())[s.here.Image][pc]; ok {
		s.entered[wave] = append(s.entered[wave], debugwire.Span{Low: pc, High: end})
	}
	var hit []uint64
	if len(s.entered) > 0 {
		hit = s.takeHits(wave, pc, next, settled)
	}
	stepped, stepping := s.stepping(wave)
	watched := lanes
	if stepping {
		watched &= stepped
	}
	switch {
	case len(hit) > 0 && watched != 0:
		event := s.event(debugwire.Hit, wave, watched)
		event.Breakpoints = hit
		s.stop(event)
	case !settled || lanes == 0:
	case stepping && watched != 0 && s.endsStep(inspector.Depth(), pc):
		s.stop(s.event(debugwire.Stepped, wave, watched))
	case s.interrupted.Load():
		s.interrupted.Store(false)
		s.stop(s.event(debugwire.Interrupted, wave, lanes))
	}
	return nil
}

// takeHits gives the breakpoints at which a wave stops now: once its threads
// are settled, or else at the last instruction of the line.
func (s *Stub) takeHits(wave emu.Wave, pc, next uint64, settled bool) (hit []uint64) {
	s.entered[wave] = slices.DeleteFunc(s.entered[wave], func(span debugwire.Span) bool {
		due := settled || next >= span.High
		if due && span.Holds(pc) {
			hit = append(hit, span.Low)
		}
		return due || !span.Holds(pc)
	})
	if len(s.entered[wave]) == 0 {
		delete(s.entered, wave)
	}
	return hit
}

func (s *Stub) endsStep(depth int, pc uint64) bool {
	if depth == s.step.Depth {
		return !s.step.Span.Holds(pc)
	}
	return depth < s.step.Depth || s.step.Into
}

func (s *Stub) Faulted(wave emu.Wave, fault *emu.Fault) {
	event := s.event(debugwire.Faulted, wave, 1<<max(fault.Lane, 0))
	event.Fault = fault.Err.Error()
	s.stop(event)
	s.step = nil
}

func (s *Stub) event(reason debugwire.Reason, wave emu.Wave, lanes emu.LaneMask) *debugwire.Event {
	event := s.here
	event.Reason = reason
	for first := slices.Index(s.waves, wave) * s.here.WavefrontSize; lanes != 0; lanes &= lanes - 1 {
		event.Stopped = append(event.Stopped, first+bits.TrailingZeros64(uint64(lanes)))
	}
	return &event
}

// stop reports an event, and serves the debugger until it resumes. If a write
// fails the debugger has gone, which listen deals with.
func (s *Stub) stop(event *debugwire.Event) {
	_ = s.channel.Send(event)
	for request := range s.requests {
		if request.Op == debugwire.Resume {
			s.step = request.Step
			return
		}
		reply, err := s.answer(request)
		if err != nil {
			reply.Error = err.Error()
		}
		_ = s.channel.Send(reply)
	}
}

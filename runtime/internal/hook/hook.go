// Package hook is the one place where tools learn what the runtime does. The
// log, the tracer, the checker, the debugger and coverage all subscribe here.
//
// A Tool is attached to each device as that opens. Each queue then asks the
// subscribers once what they want to hear, so an event that nobody wants costs
// a load and a test of a bit. A Hook and its Subscribers are safe for concurrent
// use. A Session and its Listeners' calls belong to one goroutine at a time.
package hook

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/library"
)

// A Tool follows the runtime. Either function may be nil.
type Tool struct {
	// Registered is told of each program and library whose tables have been read.
	Registered func(*library.Library)
	// Attach comes before a device is first used. It may return nil.
	Attach func(backend.Device) Subscriber
}

// A Subscriber is a tool on one device.
type Subscriber interface {
	// Listen is asked as a queue starts work, such as one construct, and again
	// after any image has been loaded. It must be quick.
	Listen() (Listener, Kinds)
}

// A Listener hears a queue's events, on the goroutine that causes them. Listeners
// hear Before in the order of their tools, and After in the reverse order.
type Listener interface {
	Before(*Event)
	// After follows each Before. An error fails an operation that has succeeded.
	After(*Event) error
	// Finish says that the queue will tell this listener no more.
	Finish()
}

// A Hook holds a device's subscribers. The zero Hook has none.
type Hook struct {
	subscribers []Subscriber
	// loads counts images, after each of which subscribers may want other events.
	loads atomic.Uint64
}

// Attach must come before any Session uses the hook.
func (h *Hook) Attach(device backend.Device, tools []Tool) {
	for _, tool := range tools {
		if tool.Attach == nil {
			continue
		}
		if subscriber := tool.Attach(device); subscriber != nil {
			h.subscribers = append(h.subscribers, subscriber)
		}
	}
}

// ImageLoaded has every session ask the subscribers again.
func (h *Hook) ImageLoaded() { h.loads.Add(1) }

// A Session is one queue's use of a hook. After Finish it may be used with
// another. It allocates nothing once it has been used.
type Session struct {
	// asked is one more than the hook's loads when the subscribers were asked, or zero.
	asked     uint64
	wanted    Kinds
	listeners []subscription
	// The first depth events have had Before and not After.
	events [2]Event
	depth  int
}

type subscription struct {
	Listener
	wanted Kinds
}

// Wants says whether any tool wants to hear of an event.
func (s *Session) Wants(h *Hook, kind Kind) bool {
	if s.asked != h.loads.Load()+1 {
		s.ask(h)
	}
	return s.wanted.Has(kind)
}

func (s *Session) ask(h *Hook) {
	// Those that have heard Before must hear After.
	if s.depth > 0 {
		return
	}
	s.Finish()
	s.asked = h.loads.Load() + 1
	for _, subscriber := range h.subscribers {
		if listener, wanted := subscriber.Listen(); wanted != 0 {
			s.listeners, s.wanted = append(s.listeners, subscription{listener, wanted}), s.wanted|wanted
		}
	}
}

// Before starts an event. It gives the session's copy, for the caller to complete.
func (s *Session) Before(event *Event) *Event {
	e := &s.events[s.depth]
	*e = *event
	s.depth++
	for _, l := range s.listeners {
		if l.wanted.Has(e.Kind) {
			l.Before(e)
		}
	}
	return e
}

// After ends the latest event. It returns err, or else a listener's failure.
func (s *Session) After(err error) error {
	s.depth--
	e := &s.events[s.depth]
	e.Err = err
	for _, l := range slices.Backward(s.listeners) {
		if l.wanted.Has(e.Kind) {
			err = cmp.Or(err, l.After(e))
		}
	}
	*e = Event{}
	return err
}

// Finish ends the listeners' work.
func (s *Session) Finish() {
	for _, l := range s.listeners {
		l.Finish()
	}
	s.asked, s.wanted, s.listeners = 0, 0, s.listeners[:0]
}

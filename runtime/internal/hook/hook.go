// Package hook is the one place where tools learn what the runtime does. The
// log, the tracer, the checker, the debugger and coverage all subscribe here.
//
// A Tool is attached to each device as that opens. Each queue then asks the
// subscribers once what they want to hear, so an event that nobody wants costs
// a test of a bit. A Hook and its Subscribers are safe for concurrent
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
	// Listen is asked as a queue starts work, such as one construct, so it must be
	// quick. It is asked again for each load of an image, with loading set, and
	// after any load. So a tool that is idle can want nothing, and still hear loads.
	Listen(loading bool) (Listener, Kinds)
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

// A Session is one queue's use of a hook. After Finish it may be used with
// another. It allocates nothing once it has been used.
type Session struct {
	// ignored is empty until the subscribers have been asked.
	ignored Kinds
	// asked is one more than the hook's loads at that time, or zero.
	asked     uint64
	listeners []subscription
	// The first depth events have had Before and not After.
	events [2]Event
	depth  int
}

type subscription struct {
	Listener
	wanted Kinds
}

// Ignores is a quick test that can spare a call of Wants. It may miss the effect
// of another queue's load, so launches and unloads must not use it.
func (s *Session) Ignores(kind Kind) bool { return s.ignored&(1<<kind) != 0 }

// Wants says whether any tool wants to hear of an event.
func (s *Session) Wants(h *Hook, kind Kind) bool {
	// Those that have heard Before must hear After, so the listeners change only between events.
	if now := h.loads.Load() + 1; (s.asked != now || kind == ImageLoad) && s.depth == 0 {
		s.Finish()
		s.asked, s.ignored = now, ^Kinds(0)
		for _, subscriber := range h.subscribers {
			if listener, wanted := subscriber.Listen(kind == ImageLoad); wanted != 0 {
				s.listeners, s.ignored = append(s.listeners, subscription{listener, wanted}), s.ignored&^wanted
			}
		}
	}
	return !s.Ignores(kind)
}

// Loaded follows the load of an image, and has every session ask the subscribers again.
func (s *Session) Loaded(h *Hook) {
	h.loads.Add(1)
	s.Finish()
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
	if s.asked, s.ignored = 0, 0; len(s.listeners) > 0 {
		s.finishListeners()
	}
}

func (s *Session) finishListeners() {
	for _, l := range s.listeners {
		l.Finish()
	}
	s.listeners = s.listeners[:0]
}

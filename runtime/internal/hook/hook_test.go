package hook

import (
	"errors"
	"strings"
	"testing"

	"github.com/offcc/offcc/runtime/internal/backend"
)

// A spy writes down what it hears.
type spy struct {
	name    string
	wanted  Kinds
	heard   *[]string
	refusal error
}

func (s *spy) hear(text string)              { *s.heard = append(*s.heard, s.name+text) }
func (s *spy) Listen(bool) (Listener, Kinds) { return s, s.wanted }
func (s *spy) Before(e *Event)               { s.hear("<" + e.Kind.String()) }
func (s *spy) After(e *Event) error          { s.hear(">" + e.Kind.String()); return s.refusal }
func (s *spy) Finish()                       { s.hear(".") }

func attach(spies ...*spy) *Hook {
	h, tools := new(Hook), []Tool{{}, {Attach: func(backend.Device) Subscriber { return nil }}}
	for _, s := range spies {
		tools = append(tools, Tool{Attach: func(backend.Device) Subscriber { return s }})
	}
	h.Attach(nil, tools)
	return h
}

func TestListenersHearWhatTheyWantInOrder(t *testing.T) {
	var heard []string
	refusal := errors.New("refused")
	late := &spy{"c", 0, &heard, nil}
	h := attach(&spy{"a", 1 << Launch, &heard, refusal}, &spy{"b", 1<<Launch | 1<<Wait, &heard, nil}, late)
	var s Session
	if s.Ignores(Alloc) || s.Wants(h, Alloc) || !s.Ignores(Alloc) || !s.Wants(h, Launch) {
		t.Fatal("the wanted kinds are wrong")
	}
	s.Before(&Event{Kind: Launch})
	// Another thread loads an image meanwhile, which must not split the pairs.
	late.wanted = 1<<Launch | 1<<Alloc
	new(Session).Loaded(h)
	s.Wants(h, Wait)
	s.Before(&Event{Kind: Wait})
	if first, second := s.After(nil), s.After(nil); first != nil || second != refusal {
		t.Errorf("the outcomes are %v and %v", first, second)
	}
	if !s.Wants(h, Alloc) {
		t.Error("the subscribers were not asked again")
	}
	s.Finish()
	if got, want := strings.Join(heard, " "), "a<launch b<launch b<wait b>wait b>launch a>launch a. b. a. b. c."; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

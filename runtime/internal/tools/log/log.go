// Package log is OFFCC_LOG, which prints a line for each event. It is safe for
// concurrent use if its writer is.
package log

import (
	"fmt"
	"io"
	"strings"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/hook"
	"github.com/offcc/offcc/runtime/internal/library"
)

type logger struct {
	out    io.Writer
	wanted hook.Kinds
}

// New takes the value of OFFCC_LOG.
func New(topics string, out io.Writer) (tool hook.Tool, err error) {
	l := &logger{out: out}
	for topic := range strings.SplitSeq(topics, ",") {
		switch strings.TrimSpace(topic) {
		case "":
		case "entries":
			tool.Registered = l.registered
		case "map":
			l.wanted |= hook.Memory
		case "launch":
			l.wanted |= 1<<hook.ImageLoad | 1<<hook.Launch
		default:
			return tool, fmt.Errorf("OFFCC_LOG names %q: use entries, map or launch, separated by commas", topic)
		}
	}
	if l.wanted != 0 {
		tool.Attach = func(backend.Device) hook.Subscriber { return l }
	}
	return tool, nil
}

// println ignores failure, since there is nowhere else to report it.
func (l *logger) println(line string) { _, _ = io.WriteString(l.out, "offcc: "+line+"\n") }

func (l *logger) registered(lib *library.Library) {
	for i := range lib.Entries {
		l.println("entry: " + lib.Entries[i].String())
	}
}

func (l *logger) Listen(bool) (hook.Listener, hook.Kinds) { return l, l.wanted }

// Before prints what may never end. A load and an allocation wait for their results.
func (l *logger) Before(e *hook.Event) {
	switch e.Kind {
	case hook.ImageLoad, hook.Alloc:
	case hook.Launch:
		l.event(e, fmt.Sprintf("launch %s grid=%s block=%s", e.Symbol, e.Launch.Grid.Text(), e.Launch.Block.Text()))
	default:
		l.event(e, e.Kind.String())
	}
}

func (l *logger) After(e *hook.Event) error {
	switch {
	case e.Kind == hook.Launch:
		l.event(e, "done "+e.Symbol)
	case e.Err != nil:
	case e.Kind == hook.ImageLoad:
		l.event(e, "load "+backend.ImageName(e.Image))
	case e.Kind == hook.Alloc:
		l.event(e, e.Kind.String())
	}
	return nil
}

func (*logger) Finish() {}

func (l *logger) event(e *hook.Event, what string) {
	line := fmt.Sprintf("device %d: %s", e.Device, what)
	if name := e.Name.String(); name != "" {
		line += " " + name
	}
	if e.Bytes != 0 {
		line += fmt.Sprintf(" bytes=%d", e.Bytes)
	}
	if e.Host != 0 {
		line += fmt.Sprintf(" host=%#x", e.Host)
	}
	if e.Addr != 0 {
		line += fmt.Sprintf(" device=%#x", e.Addr)
	}
	if where := e.Location.String(); where != "" {
		line += " at " + where
	}
	l.println(line)
}

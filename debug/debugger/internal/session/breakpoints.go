package session

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/debug/internal/info"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

// A Breakpoint stops each wavefront that has a thread for which its condition holds.
type Breakpoint struct {
	Number int
	// Location is as the user gave it, and Condition may be empty.
	Location, Condition string
	// File and Line are where it is. Sites counts its copies in one image, and is 0 if it is pending.
	File        string
	Line, Sites int
	Temporary   bool
	Disabled    bool
	// Hits counts stops, and Ignore those still to pass.
	Hits, Ignore int

	test  *node
	spans map[*image][]info.Span
}

// Break sets a breakpoint at FILE:LINE or FUNCTION. One that matches no code is
// pending: it waits for the image of a library.
func (s *Session) Break(location, condition string) (*Breakpoint, error) {
	b := &Breakpoint{Location: location, spans: map[*image][]info.Span{}}
	if location == "" {
		return nil, errors.New("a breakpoint needs a location: FILE:LINE or FUNCTION")
	}
	if err := b.SetCondition(condition); err != nil {
		return nil, err
	}
	for _, m := range slices.Concat(s.stored, slices.Collect(maps.Values(s.images))) {
		b.spansIn(m)
	}
	s.numbered++
	b.Number, s.breakpoints = s.numbered, append(s.breakpoints, b)
	s.sendBreakpoints()
	return b, nil
}

// SetCondition takes an expression, or nothing for no condition.
func (b *Breakpoint) SetCondition(condition string) error {
	var test *node
	if condition != "" {
		var err error
		if test, err = parse(condition); err != nil {
			return err
		}
	}
	b.Condition, b.test = condition, test
	return nil
}

// Breakpoints lists the breakpoints in order.
func (s *Session) Breakpoints() []*Breakpoint { return slices.Clone(s.breakpoints) }

// Delete removes a breakpoint.
func (s *Session) Delete(b *Breakpoint) {
	s.breakpoints = slices.DeleteFunc(s.breakpoints, func(other *Breakpoint) bool { return other == b })
	s.sendBreakpoints()
}

func (s *Session) sendBreakpoints(extra ...info.Span) {
	p := s.process.Load()
	if p == nil {
		return
	}
	for number, m := range s.images {
		var spans []info.Span
		if s.event != nil && s.event.Image == number {
			spans = extra
		}
		for _, b := range s.breakpoints {
			spans = append(slices.Clip(spans), b.spansIn(m)...)
		}
		p.send(debugwire.Request{Op: debugwire.SetBreakpoints, Image: number, Spans: spans})
	}
}

func (b *Breakpoint) spansIn(m *image) []info.Span {
	spans, known := b.spans[m]
	if known {
		return spans
	}
	starts := m.functionStarts(b.Location)
	if colon := strings.LastIndexByte(b.Location, ':'); colon > 0 {
		if line, err := strconv.Atoi(b.Location[colon+1:]); err == nil {
			starts = m.lineStarts(b.Location[:colon], line)
		}
	}
	for _, start := range starts {
		row := m.RowAt(start)
		if row < 0 {
			// With no line table, a routine's breakpoint is at its start.
			spans = append(spans, info.Span{Low: start, High: start + 1})
			continue
		}
		spans = append(spans, info.Span{Low: start, High: m.LineSpan(row).High})
		if b.Line == 0 {
			b.File, b.Line = m.Rows[row].File, m.Rows[row].Line
		}
	}
	b.spans[m], b.Sites = spans, cmp.Or(b.Sites, len(spans))
	return spans
}

func (m *image) functionStarts(name string) (starts []uint64) {
	for _, outermost := range m.Functions {
		outermost.Walk(func(f *info.Scope) {
			if f.IsFunction && !f.Wrapper && (f.Name == name || f.Title() == name || strings.HasSuffix(f.Name, "::"+name) || f.Fortran && strings.EqualFold(f.Name, name)) {
				starts = append(starts, m.BodyStart(f))
			}
		})
	}
	for _, r := range m.Routines {
		if len(starts) == 0 && r.Name == name {
			starts = append(starts, r.Low)
		}
	}
	return starts
}

// lineStarts gives a line's first address in each function and inlined call.
// As in gdb, a line with no code stands for the next that has some.
func (m *image) lineStarts(file string, line int) []uint64 {
	type owner struct {
		function *info.Scope
		routine  *info.Routine
	}
	var starts []uint64
	var seen []owner
	best := 0
	for _, row := range m.Rows {
		if !row.IsStatement || row.Line < max(line, 1) || best != 0 && row.Line > best || !info.SameFile(file, row.File) {
			continue
		}
		o, start := owner{routine: m.RoutineAt(row.Low)}, row.Low
		if scope := m.ScopeAt(start); scope != nil {
			// Code for other lines may lie between the prologue and the rest of this one.
			if o.function = scope.Function(); start < m.BodyStart(scope.Outermost()) {
				start = m.BodyStart(scope.Outermost())
			}
		}
		if o.function != nil && o.function.Wrapper {
			continue
		}
		if row.Line != best {
			best, starts, seen = row.Line, nil, nil
		}
		if !slices.Contains(seen, o) {
			starts, seen = append(starts, start), append(seen, o)
		}
	}
	// A line of host code is not a way to name a region further down.
	if best != line && len(starts) > 0 && !slices.ContainsFunc(seen, func(o owner) bool { return o.function == nil || o.function.Line <= line+maxDirectiveLines }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(starts), func(start uint64) bool { return m.onlyPrepares(start, starts) })
}

// onlyPrepares says whether code makes ready for another copy of its line, in a
// region that it starts. flang gives the line of a use to the allocas that it hoists.
func (m *image) onlyPrepares(pc uint64, copies []uint64) bool {
	scope, routine := m.ScopeAt(pc), m.RoutineAt(pc)
	if scope == nil || routine == nil || !scope.Fortran {
		return false
	}
	return slices.ContainsFunc(routine.Reach()[1:], func(callee *info.Routine) bool {
		return strings.Contains(callee.Name, "omp_par") && slices.ContainsFunc(copies, callee.Holds)
	})
}

// maxDirectiveLines is how far a region's first line may be below its directive.
const maxDirectiveLines = 3

// checkHit decides whether the event is a stop, and focuses on the first thread that makes it one.
func (s *Session) checkHit() *Stop {
	stop, focus := &Stop{Reason: debugwire.Hit}, -1
	for _, b := range s.Breakpoints() {
		if b.Disabled || !slices.ContainsFunc(b.spansIn(s.current()), func(span info.Span) bool { return slices.Contains(s.event.Breakpoints, span.Low) }) {
			continue
		}
		thread, err := s.firstWhere(b.test)
		if err != nil {
			stop.Problem = fmt.Sprintf("the condition of breakpoint %d has no value: %v", b.Number, err)
		}
		if thread < 0 {
			continue
		}
		if b.Hits++; b.Ignore > 0 {
			b.Ignore--
			continue
		}
		if stop.Breakpoints = append(stop.Breakpoints, b); focus < 0 {
			focus = thread
		}
		if b.Temporary {
			s.Delete(b)
		}
	}
	if focus < 0 {
		return nil
	}
	s.thread = focus
	return stop
}

// firstWhere gives the first stopped thread for which a test holds or fails to give a value, or else -1.
func (s *Session) firstWhere(test *node) (int, error) {
	if test == nil {
		return s.thread, nil
	}
	// The stopped threads share their calls.
	frames, err := s.Frames(s.thread)
	if err != nil {
		return s.thread, err
	}
	for _, thread := range s.event.Stopped {
		frame := *frames[0]
		frame.thread = thread
		if holds, err := frame.truth(test); holds || err != nil {
			return thread, err
		}
	}
	return -1, nil
}

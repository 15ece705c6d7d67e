package session

import (
	"errors"
	"math"
	"slices"

	"github.com/offcc/offcc/debug/internal/info"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

// advance runs the focus until it leaves a span, or returns, or with into calls.
// It gives the thread's frames if that is why it stopped, and else only the Stop.
func (s *Session) advance(depth int, span info.Span, into bool) ([]*Frame, *Stop, error) {
	step := &debugwire.Step{Team: s.event.Team, Thread: s.thread, Depth: depth, Span: span, Into: into}
	stop, err := s.resume(step, func() *Stop {
		if stop := s.checkHit(); stop != nil {
			return stop
		}
		// The step may end where a breakpoint's condition fails.
		if frames, err := s.Frames(s.thread); err == nil {
			if top := frames[0]; top.depth < depth || top.depth == depth && !span.Holds(top.PC) || top.depth > depth && into {
				return &Stop{Reason: debugwire.Stepped}
			}
		}
		return nil
	})
	if err != nil || stop.Reason != debugwire.Stepped {
		return nil, stop, err
	}
	frames, err := s.Frames(s.thread)
	return frames, stop, err
}

// Step runs the focus to another line, and with into stops in a function that it calls.
func (s *Session) Step(into bool) (*Stop, error) {
	if s.event == nil {
		return nil, ErrNotRunning
	}
	frames, err := s.Frames(s.thread)
	if err != nil {
		return nil, err
	}
	for from := frames[0]; ; {
		var stop *Stop
		top := frames[0]
		// Whatever is stepped over, a region's own code is not a call in the source.
		enters := into || top.function() != nil && top.function().Wrapper && top.depth >= from.depth
		if frames, stop, err = s.advance(top.depth, top.stepSpan(), enters); frames == nil {
			return stop, err
		}
		top = frames[0]
		within := slices.IndexFunc(frames, from.SameCall)
		switch {
		case !top.atStatement(), within > 0 && !into && !enters:
		case within == 0 && top.Line == from.Line && top.File == from.File:
		case within < 0 && top.depth <= from.depth && !top.startsLine():
			// Back in the middle of the caller's line, finish that too.
			from = top
		default:
			return stop, nil
		}
	}
}

// stepSpan is the code around the frame's pc within which no step can end.
func (f *Frame) stepSpan() info.Span {
	if row := f.image.RowAt(f.PC); row >= 0 {
		return f.image.Rows[row].Span
	}
	if routine := f.image.RoutineAt(f.PC); routine != nil && f.Line == 0 {
		return routine.Span
	}
	return info.Span{Low: f.PC, High: f.PC + 1}
}

// atStatement says whether the frame is in the user's code, with its parameters in place.
func (f *Frame) atStatement() bool {
	row := f.image.RowAt(f.PC)
	if row < 0 || f.image.Rows[row].Line == 0 {
		return false
	}
	// A thread may join a line after its first row, so that need not be the one that it is in.
	isStatement := false
	for line := f.image.Rows[row]; row >= 0 && f.image.Rows[row].Line == line.Line && !isStatement; row-- {
		isStatement = f.image.Rows[row].IsStatement
	}
	return isStatement && (f.scope == nil || !f.function().Wrapper && f.PC >= f.image.BodyStart(f.scope.Outermost()))
}

// startsLine says whether the frame's line has no code before its pc.
func (f *Frame) startsLine() bool {
	row := f.image.RowAt(f.PC)
	return f.image.Rows[row].Low == f.PC && (row == 0 || f.image.Rows[row-1].Line != f.Line)
}

// Finish runs the focus until one of its frames has returned.
func (s *Session) Finish(frame int) (*Stop, error) {
	if s.event == nil {
		return nil, ErrNotRunning
	}
	frames, err := s.Frames(s.thread)
	if err != nil {
		return nil, err
	}
	if frame >= len(frames)-1 {
		return nil, errors.New(`"finish" not meaningful in the outermost frame`)
	}
	for leaving := frames[frame]; ; {
		depth, span := leaving.depth-leaving.index, info.Span{High: math.MaxUint64}
		if top := frames[0]; top.depth < depth {
			// Leave a wrapper too.
			depth, span = top.depth, top.stepSpan()
		} else if function := leaving.function(); function != nil && function.Parent != nil && top.depth == depth {
			span = top.stepSpan()
		} else if function != nil && function.Parent != nil {
			depth++
		}
		var stop *Stop
		if frames, stop, err = s.advance(depth, span, false); frames == nil {
			return stop, err
		}
		if function := frames[0].function(); !slices.ContainsFunc(frames, leaving.SameCall) && (function == nil || !function.Wrapper) {
			return stop, nil
		}
	}
}

package session

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/debug/internal/info"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

// MainThread names the thread that runs a team's code outside parallel regions.
const MainThread = "main"

func (s *Session) current() *image { return s.images[s.event.Image] }

// Team gives the stopped team's number, and the number of teams.
func (s *Session) Team() (team, teams uint64) { return s.event.Team, s.event.Teams }

// Kernel names the stopped kernel.
func (s *Session) Kernel() string { return info.Title(s.event.Kernel) }

// Focus is the thread that commands are about, by its number in the hardware.
func (s *Session) Focus() int { return s.thread }

// described is what the manifest says of the stopped kernel, if anything.
func (s *Session) described() offload.Kernel {
	if manifest := s.current().manifest; manifest != nil {
		for _, k := range manifest.Kernels {
			if k.Symbol == s.event.Kernel {
				return k
			}
		}
	}
	return offload.Kernel{}
}

// firstWorker is the hardware's number for OpenMP's thread 0. Some kernels give the main thread a wavefront of its own.
func (s *Session) firstWorker() int {
	if s.described().Mode == offload.Generic {
		return s.event.WavefrontSize
	}
	return 0
}

// TeamFrame finds the focus's innermost frame outside parallel regions.
func (s *Session) TeamFrame() int {
	frames, _ := s.Frames(s.thread)
	inTeams := s.described().League
	for i, frame := range slices.Backward(frames) {
		if strings.HasSuffix(frame.Name, ".region") || strings.Contains(frame.Name, "omp_outlined") {
			if !inTeams {
				return min(i+1, len(frames)-1)
			}
			inTeams = false
		}
	}
	return 0
}

// ThreadName gives a thread's number as omp_get_thread_num would, or "main".
func (s *Session) ThreadName(thread int) string {
	if thread < s.firstWorker() {
		return MainThread
	}
	return strconv.Itoa(thread - s.firstWorker())
}

// ThreadNamed is the inverse of ThreadName.
func (s *Session) ThreadNamed(name string) (int, error) {
	if s.event == nil {
		return 0, ErrNotRunning
	}
	if name == MainThread {
		return 0, nil
	}
	count := s.event.Threads - s.firstWorker()
	if n, err := strconv.Atoi(name); err == nil && 0 <= n && n < count {
		return n + s.firstWorker(), nil
	}
	return 0, fmt.Errorf("unknown thread %q: this team has threads 0 to %d", name, count-1)
}

// SetFocus picks a thread that has not ended.
func (s *Session) SetFocus(thread int) error {
	if _, err := s.Frames(thread); err != nil {
		return err
	}
	s.thread = thread
	return nil
}

// A Thread is a live thread of the stopped team, with its innermost frame.
type Thread struct {
	Number int
	Frame  *Frame
}

// Threads lists the team's live threads.
func (s *Session) Threads() ([]Thread, error) {
	reply, err := s.ask(debugwire.Request{Op: debugwire.Stacks, Thread: -1})
	var threads []Thread
	for number, stack := range reply.Stacks {
		// The other lanes of the main thread's wavefront do nothing.
		if len(stack) > 0 && (number == 0 || number >= s.firstWorker()) {
			threads = append(threads, Thread{number, s.unwind(number, stack)[0]})
		}
	}
	return threads, err
}

// RunToTeam runs on until a later team reaches the line that the focus is at.
// Under a debugger the emulators run one team at a time.
func (s *Session) RunToTeam(team uint64) (*Stop, error) {
	frames, err := s.Frames(s.thread)
	switch {
	case err != nil:
		return nil, err
	case team >= s.event.Teams:
		return nil, fmt.Errorf("unknown team %d: this launch has teams 0 to %d", team, s.event.Teams-1)
	case team <= s.event.Team:
		return nil, fmt.Errorf("team %d has finished, since teams run one at a time: run again with a breakpoint `if $team == %[1]d`", team)
	}
	here, wanted := info.Span{Low: frames[0].PC, High: frames[0].PC + 1}, s.thread
	s.sendBreakpoints(here)
	defer s.sendBreakpoints()
	return s.resume(&debugwire.Step{Team: team, Thread: -1}, func() *Stop {
		if stacks, _ := s.ask(debugwire.Request{Op: debugwire.Stacks, Thread: s.thread}); s.event.Team != team || len(stacks.Stacks) == 0 || stacks.Stacks[0][0] != here.Low {
			return nil
		}
		for _, thread := range s.event.Stopped {
			if thread == wanted {
				s.thread = wanted
			}
		}
		return &Stop{Reason: debugwire.Stepped}
	})
}

// A Frame is a call of a function, perhaps inlined, in one thread.
type Frame struct {
	Name string
	// File is empty where there is no line table.
	File string
	Line int
	PC   uint64

	session *Session
	stop    *debugwire.Event
	image   *image
	thread  int
	// index counts real calls from the innermost, of depth in all.
	index, depth int
	// scope is the innermost within the function, or nil.
	scope *info.Scope
}

// Frames gives a thread's calls, innermost first.
func (s *Session) Frames(thread int) ([]*Frame, error) {
	if s.event == nil || s.event.Reason == debugwire.TeamEnded {
		return nil, ErrNoStack
	}
	reply, err := s.ask(debugwire.Request{Op: debugwire.Stacks, Thread: max(thread, 0)})
	if err != nil {
		return nil, err
	}
	if len(reply.Stacks) == 0 || len(reply.Stacks[0]) == 0 {
		return nil, errors.New("thread " + s.ThreadName(thread) + " has ended")
	}
	return s.unwind(thread, reply.Stacks[0]), nil
}

// unwind adds inlined calls to a stack, and leaves out clang's wrappers.
func (s *Session) unwind(thread int, stack []uint64) (frames []*Frame) {
	m := s.current()
	for index, pc := range stack {
		f := Frame{Name: "??", PC: pc, session: s, stop: s.event, image: m, thread: thread, index: index, depth: len(stack), scope: m.ScopeAt(pc)}
		if routine := m.RoutineAt(pc); routine != nil {
			f.Name = info.Title(routine.Name)
			// Line 0 marks code that several lines share; the line before is the best guess.
			for row := m.RowAt(pc); row >= 0 && f.Line == 0 && routine.Holds(m.Rows[row].Low); row-- {
				f.File, f.Line = m.Rows[row].File, m.Rows[row].Line
			}
		}
		if f.scope == nil {
			frames = append(frames, &f)
			continue
		}
		for f.scope != nil {
			function := f.scope.Function()
			if f.Name = function.Title(); !function.Wrapper || len(frames) == 0 {
				frames = append(frames, new(f))
			}
			f.scope, f.File, f.Line = function.Parent, function.CallFile, function.CallLine
		}
	}
	return frames
}

// function is nil for code with no debug information.
func (f *Frame) function() *info.Scope {
	if f.scope == nil {
		return nil
	}
	return f.scope.Function()
}

// SameCall says whether two frames of one thread, perhaps at different times, are of one call.
func (f *Frame) SameCall(g *Frame) bool {
	return f.thread == g.thread && f.depth-f.index == g.depth-g.index && f.function() == g.function() && f.Name == g.Name
}

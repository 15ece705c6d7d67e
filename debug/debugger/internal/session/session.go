// Package session is the debugger behind offcc debug, without its user
// interface. It runs a program on an emulator, and knows its variables only
// by evaluating the image's DWARF.
//
// Callers hold the Session's lock, except for Interrupt. Methods that run the
// program release it while they wait, so that breakpoints can change meanwhile.
// Frames and Values are good until the program next runs.
package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/offcc/offcc/debug/internal/info"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/system/files"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

// Errors in gdb's words.
var (
	ErrNotRunning = errors.New("the program is not being run")
	ErrNoStack    = errors.New("no stack")
)

// A Config says what to run.
type Config struct {
	Program string
	Args    []string
	// Device is a value of OFFCC_DEVICE that names an emulator.
	Device string
	// Env adds to this process's environment. Dir may be empty.
	Env            []string
	Dir            string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// A Session debugs one program, perhaps over several runs.
type Session struct {
	sync.Mutex
	Config
	// stored are the program's own images, for checking breakpoints before it runs.
	stored      []*image
	breakpoints []*Breakpoint
	numbered    int
	history     []*Value

	process atomic.Pointer[process]
	// waiting is set while the process runs.
	waiting atomic.Bool
	// images are those that the process has loaded, by their numbers.
	images map[int]*image
	// event is nil unless the process is stopped.
	event *debugwire.Event
	// thread is the focus, by its number in the hardware.
	thread int
}

type image struct {
	*info.Image
	manifest *offload.Manifest
}

// New reads a program. Its libraries' images become known when they first run.
func New(config Config) (*Session, error) {
	if config.Device != "emu" && !strings.HasPrefix(config.Device, "emu:") {
		return nil, fmt.Errorf("kernels can be debugged only on an emulator, not on %q\nnote: use emu, emu:amdgcn or emu:nvptx; gdb debugs the host and the cpu device", config.Device)
	}
	if _, err := exec.LookPath(executable(config.Program)); err != nil {
		return nil, fmt.Errorf("cannot run %q: %w", config.Program, files.Cause(errors.Unwrap(err)))
	}
	s := &Session{Config: config}
	// A script that starts the real program has no images.
	stored, _ := info.ReadFile(config.Program)
	for _, m := range stored {
		if config.Device == "emu" || config.Device == m.Vendor.Emulator {
			s.stored = append(s.stored, &image{Image: m})
		}
	}
	return s, nil
}

func executable(program string) string {
	if strings.Contains(program, "/") {
		return program
	}
	return "./" + program
}

// LacksLines says that the program has images, and none has debug information.
func (s *Session) LacksLines() bool {
	for _, m := range s.stored {
		if len(m.Rows) > 0 {
			return false
		}
	}
	return len(s.stored) > 0
}

// SourceFile gives the path of a file with device code that a name fits, or with
// no name the file of a kernel. It is empty if there is none.
func (s *Session) SourceFile(name string) string {
	for _, m := range slices.Concat(s.stored, slices.Collect(maps.Values(s.images))) {
		for _, row := range m.Rows {
			inKernel := name == "" && slices.ContainsFunc(m.Kernels, func(k *info.Kernel) bool { return k.Holds(row.Low) })
			if row.Line != 0 && (inKernel || name != "" && info.SameFile(name, row.File)) {
				return row.File
			}
		}
	}
	return ""
}

// ask makes a request of the stopped process.
func (s *Session) ask(request debugwire.Request) (reply debugwire.Reply, err error) {
	if s.event == nil {
		return reply, ErrNotRunning
	}
	p := s.process.Load()
	p.send(request)
	message, ok := <-p.messages
	if !ok {
		return reply, errors.New("the program has died")
	}
	if err = json.Unmarshal(message, &reply); err == nil && reply.Error != "" {
		err = errors.New(reply.Error)
	}
	return reply, err
}

// Running says whether there is a process, stopped or not.
func (s *Session) Running() bool { return s.process.Load() != nil }

// Stopped says whether the process waits for the debugger.
func (s *Session) Stopped() bool { return s.event != nil }

// Interrupt stops the program at the next instruction of a kernel.
func (s *Session) Interrupt() {
	if p := s.process.Load(); p != nil && s.waiting.Load() {
		p.interrupt()
	}
}

// Abort kills the process, which whoever waits for it then finds. It needs no lock.
func (s *Session) Abort() {
	if p := s.process.Load(); p != nil {
		// It may have ended already.
		_ = p.command.Process.Kill()
	}
}

// AbortIfRunning is Abort, unless the process is stopped. It needs no lock.
func (s *Session) AbortIfRunning() {
	if s.waiting.Load() {
		s.Abort()
	}
}

// Kill ends the process, if there is one.
func (s *Session) Kill() {
	s.Abort()
	if p := s.process.Load(); p != nil {
		s.reap(p)
	}
}

func (s *Session) reap(p *process) *Stop {
	for range p.messages {
	}
	<-p.exited
	s.process.Store(nil)
	s.event, s.images = nil, nil
	stop := &Stop{Exited: true, Status: p.command.ProcessState.ExitCode()}
	if status, ok := p.command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		stop.Signal = status.Signal()
	}
	return stop
}

// ended explains a run that the debugger could not follow, which would pass for one that hit no breakpoint.
func (s *Session) ended(p *process) (*Stop, error) {
	stop := s.reap(p)
	if p.failure != nil {
		return nil, p.failure
	}
	if !p.reached && stop.Signal == 0 {
		p.warn("the program used no device that the debugger could follow")
	}
	return stop, nil
}

// A Stop says why the program is no longer running.
type Stop struct {
	// Reason is empty if it has Exited, with a Status or by a Signal.
	Reason      debugwire.Reason
	Breakpoints []*Breakpoint
	// Problem is a fault, or why a breakpoint's condition has no value.
	Problem string
	Exited  bool
	Status  int
	Signal  syscall.Signal
}

// Run starts the program afresh.
func (s *Session) Run() (*Stop, error) {
	s.Kill()
	p, err := s.start()
	if err != nil {
		return nil, err
	}
	s.process.Store(p)
	s.images = map[int]*image{}
	for _, b := range s.breakpoints {
		b.Hits = 0
	}
	return s.await(nil, s.checkHit)
}

// Continue runs the stopped program on.
func (s *Session) Continue() (*Stop, error) { return s.resume(nil, s.checkHit) }

// resume runs until an event that the user should see. hit gives nil for a breakpoint that isn't one.
func (s *Session) resume(step *debugwire.Step, hit func() *Stop) (*Stop, error) {
	if s.event == nil {
		return nil, ErrNotRunning
	}
	s.release(step)
	return s.await(step, hit)
}

func (s *Session) release(step *debugwire.Step) {
	s.event = nil
	s.process.Load().send(debugwire.Request{Op: debugwire.Resume, Step: step})
}

func (s *Session) await(step *debugwire.Step, hit func() *Stop) (*Stop, error) {
	s.waiting.Store(true)
	defer s.waiting.Store(false)
	for p := s.process.Load(); ; s.release(step) {
		s.Unlock()
		message, alive := <-p.messages
		s.Lock()
		if !alive {
			return s.ended(p)
		}
		if err := s.receive(message); err != nil {
			s.Kill()
			return nil, err
		}
		switch s.event.Reason {
		case debugwire.Loaded:
		case debugwire.Hit:
			if stop := hit(); stop != nil {
				return stop, nil
			}
		default:
			return &Stop{Reason: s.event.Reason, Problem: s.event.Fault}, nil
		}
	}
}

func (s *Session) receive(message json.RawMessage) error {
	event := new(debugwire.Event)
	if err := json.Unmarshal(message, event); err != nil || event.WavefrontSize < 1 {
		return errors.Join(errors.New("the program sent a damaged event"), err)
	}
	if s.event = event; len(event.Stopped) > 0 {
		s.thread = event.Stopped[0]
	}
	if event.Reason == debugwire.Loaded {
		contained, err := offload.Decode(event.Container)
		if err != nil || len(contained) != 1 {
			return errors.Join(errors.New("the program sent a damaged image"), err)
		}
		m, err := info.Read(contained[0].Data)
		if err != nil {
			return fmt.Errorf("the %s image: %w", contained[0].Arch, err)
		}
		s.images[event.Image] = &image{m, contained[0].Manifest}
		s.sendBreakpoints()
	}
	if s.images[event.Image] == nil {
		return errors.New("the program stopped in an image that it has not sent")
	}
	return nil
}

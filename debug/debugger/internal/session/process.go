package session

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/offcc/offcc/debug/internal/rendezvous"
	"github.com/offcc/offcc/internal/system/files"
	"github.com/offcc/offcc/internal/wire/debugwire"
	"github.com/offcc/offcc/internal/wire/toolwire"
)

// A process is one run of the program. That may be a script, whose children are
// debugged one at a time.
type process struct {
	command *exec.Cmd
	// messages are the events and replies. It is closed before exited.
	messages chan json.RawMessage
	exited   chan struct{}
	// turn is held while a connection is served.
	turn sync.Mutex

	// mu guards the command's start, and the rest until exited is closed.
	mu sync.Mutex
	// peer has or last had the turn. channel is nil between connections.
	peer    *rendezvous.Peer
	channel *toolwire.Channel
	// interrupted keeps an interrupt that came between connections.
	interrupted bool
	// reached says that there has been a channel.
	reached bool
	failure error
}

func (s *Session) start() (*process, error) {
	command := exec.Command(executable(s.Program), s.Args...)
	p := &process{command: command, messages: make(chan json.RawMessage), exited: make(chan struct{})}
	listener, err := rendezvous.Listen(rendezvous.Server{Tool: toolwire.Debug, Serve: p.serve, Fail: p.fail})
	if err != nil {
		return nil, err
	}
	command.Env = slices.Concat(os.Environ(), s.Env, listener.Environment(), []string{"OFFCC_DEVICE=" + s.Device})
	command.Dir, command.Stdin, command.Stdout, command.Stderr = s.Dir, s.Stdin, s.Stdout, s.Stderr
	// In a group of its own, the program is spared the Ctrl-C that is meant to interrupt it.
	command.SysProcAttr, command.WaitDelay = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}, time.Second
	p.mu.Lock()
	err = command.Start()
	p.mu.Unlock()
	if err != nil {
		listener.Close()
		return nil, fmt.Errorf("cannot run %q: %w", s.Program, files.Cause(err))
	}
	go func() {
		// The status is in ProcessState.
		_ = command.Wait()
		listener.Close()
		close(p.messages)
		close(p.exited)
	}()
	return p, nil
}

// fail ends the run.
func (p *process) fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.failure = cmp.Or(p.failure, err); p.command.Process != nil {
		// It may have ended already.
		_ = p.command.Process.Kill()
	}
}

func (p *process) warn(text string) {
	if stderr := p.command.Stderr; stderr != nil {
		// A warning that can't be written changes nothing.
		_, _ = fmt.Fprintf(stderr, "offcc: warning: %s\n", text)
	}
}

// takeTurn waits only for a peer that has gone, whose last messages may be unread.
func (p *process) takeTurn(peer *rendezvous.Peer) bool {
	p.mu.Lock()
	free := p.peer == nil || p.peer.HungUp()
	if free {
		p.peer = peer
	}
	p.mu.Unlock()
	if free {
		p.turn.Lock()
	}
	return free
}

func (p *process) serve(peer *rendezvous.Peer) {
	if !p.takeTurn(peer) {
		p.warn(fmt.Sprintf("process %d runs without the debugger, which follows one process at a time", peer.PID))
		return
	}
	defer p.turn.Unlock()
	channel, err := peer.Open()
	if err != nil {
		p.fail(err)
	}
	if channel == nil {
		return
	}
	p.connect(channel)
	defer p.connect(nil)
	for {
		var message json.RawMessage
		if channel.Receive(&message) != nil {
			return
		}
		p.messages <- message
	}
}

func (p *process) connect(channel *toolwire.Channel) {
	p.mu.Lock()
	interrupted := p.interrupted
	p.channel, p.reached, p.interrupted = channel, true, false
	p.mu.Unlock()
	if interrupted {
		p.interrupt()
	}
}

// send ignores a failure, which means that the process has ended; the next receive finds that.
func (p *process) send(request debugwire.Request) {
	p.mu.Lock()
	channel := p.channel
	// Breakpoints need no keeping, since each image gets them as it is loaded.
	p.interrupted = p.interrupted || channel == nil && request.Op == debugwire.Interrupt
	p.mu.Unlock()
	if channel != nil {
		_ = channel.Send(request)
	}
}

func (p *process) interrupt() { p.send(debugwire.Request{Op: debugwire.Interrupt}) }

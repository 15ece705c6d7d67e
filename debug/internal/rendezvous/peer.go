package rendezvous

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/offcc/offcc/internal/wire/toolwire"
)

// A Peer is a process that has greeted, and waits for an answer.
type Peer struct {
	*os.File
	// PID is zero for a process that this one's PID namespace does not show.
	PID      int
	Greeting toolwire.Greeting

	tool toolwire.Tool
}

// ErrOtherVersion is Open's refusal of a runtime whose messages differ from ours.
var ErrOtherVersion = errors.New("the program was linked by another version of offcc: link it again with this one")

// Open answers for the checker or the debugger. It gives no channel and no error
// if the process declines. One that has another version is killed, since it would
// run on unwatched.
func (p *Peer) Open() (*toolwire.Channel, error) {
	// The process is waiting, so its number can't have been reused yet.
	process, findErr := os.FindProcess(p.PID)
	if findErr == nil {
		defer func() { _ = process.Release() }()
	}
	var hello toolwire.Hello
	channel := toolwire.NewChannel(p)
	if p.Greeting.Version == toolwire.Trace.Version {
		_, err := p.Write([]byte{byte(p.tool.Answer)})
		// Either the process died before it was answered, or the listener is closing.
		if err != nil || channel.Receive(&hello) != nil && !p.HungUp() {
			return nil, nil
		}
	}
	switch {
	case hello.Declines:
		return nil, nil
	case hello.Version == p.tool.Version:
		return channel, nil
	case findErr == nil && p.PID > 0:
		// It may have ended already.
		_ = process.Kill()
	}
	return nil, ErrOtherVersion
}

// HungUp says whether either side has closed the connection.
func (p *Peer) HungUp() bool {
	closed := true
	if raw, err := p.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			state := []unix.PollFd{{Fd: int32(fd)}}
			for err = unix.EINTR; err == unix.EINTR; {
				_, err = unix.Poll(state, 0)
			}
			closed = state[0].Revents&unix.POLLHUP != 0
		})
	}
	return closed
}

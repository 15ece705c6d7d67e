// Package connection is the program's end of package toolwire: it finds the offcc
// commands that follow this process, greets them, and decides what each may see.
//
// It uses blocking system calls, since Go's poller would cost the program files
// and a thread. One goroutine may read a Connection while another writes.
package connection

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"syscall"

	"github.com/offcc/offcc/internal/wire/toolwire"
	"github.com/offcc/offcc/runtime/internal/privilege"
)

// greetingSeconds bounds the wait for a tool that has been stopped.
const greetingSeconds = 10

// A Connection leads to a tool that has answered the greeting.
type Connection struct {
	Answer toolwire.Answer
	// File came with the answer, or is -1. It is closed when Dial's callback returns.
	File int

	socket int
	// inode tells the socket from a file that the program has opened in its place.
	inode uint64
}

// Dial greets each tool, and waits until it is ready. use says whether it keeps the connection.
func Dial(probes uint64, use func(*Connection) (kept bool, err error)) {
	var greeted []toolwire.ID
	greet := func(tool toolwire.Tool, id toolwire.ID) {
		if slices.Contains(greeted, id) {
			return
		}
		greeted = append(greeted, id)
		err := errors.New("that is not the ID of a tool")
		if id.Valid() {
			err = dial(id, probes, use)
		}
		// A tracer may detach and leave its ID behind, which is no fault of the program's.
		gone := !id.Valid() || err == syscall.ECONNREFUSED || err == syscall.ECONNRESET || err == syscall.EPIPE
		if err != nil && (tool != toolwire.Trace || !gone) {
			fmt.Fprintf(os.Stderr, "offcc: warning: can't reach offcc %s (%s), so it may not see this process: %v\n", tool.Name, tool.Variable, err)
		}
	}
	for _, tool := range []toolwire.Tool{toolwire.Check, toolwire.Debug, toolwire.Trace} {
		if text := os.Getenv(tool.Variable); text != "" && permitted(tool.Answer) {
			id, _ := strconv.ParseUint(text, 10, 64)
			greet(tool, toolwire.ID(id))
		}
	}
	var limit syscall.Rlimit
	if syscall.Getrlimit(toolwire.Limit, &limit) == nil {
		greet(toolwire.Trace, toolwire.ID(limit.Cur))
	}
}

// permitted says whether a kind of tool may follow this process. A privileged
// program lets none see its memory, or change it.
func permitted(answer toolwire.Answer) bool {
	return answer == toolwire.Probed || answer == toolwire.UseRing || !privilege.Raised()
}

// trusted says whether a tool's user may follow this process. Anybody can take
// the socket's name once its tool has ended.
func trusted(socket int) (bool, error) {
	switch peer, err := syscall.GetsockoptUcred(socket, syscall.SOL_SOCKET, syscall.SO_PEERCRED); {
	case err != nil:
		return false, err
	case peer.Uid == 0:
	case privilege.Raised():
		return false, nil
	case int(peer.Uid) != os.Geteuid():
		return false, fmt.Errorf("it belongs to user %d", peer.Uid)
	}
	return true, nil
}

func dial(id toolwire.ID, probes uint64, use func(*Connection) (bool, error)) error {
	socket, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	c := &Connection{socket: socket, File: -1}
	kept := false
	wanted, err := c.greet(id, probes)
	if wanted && err == nil {
		kept, err = use(c)
	}
	if c.File >= 0 {
		_ = syscall.Close(c.File)
	}
	if !kept {
		_ = syscall.Close(socket)
	}
	return err
}

func uninterrupted(call func() error) error {
	for {
		if err := call(); err != syscall.EINTR {
			return err
		}
	}
}

// setTimeout takes zero for none.
func (c *Connection) setTimeout(seconds int64) error {
	limit := &syscall.Timeval{Sec: seconds}
	return cmp.Or(syscall.SetsockoptTimeval(c.socket, syscall.SOL_SOCKET, syscall.SO_SNDTIMEO, limit),
		syscall.SetsockoptTimeval(c.socket, syscall.SOL_SOCKET, syscall.SO_RCVTIMEO, limit))
}

// greet says whether the tool and the process want each other.
func (c *Connection) greet(id toolwire.ID, probes uint64) (bool, error) {
	var stat syscall.Stat_t
	if err := cmp.Or(syscall.Fstat(c.socket, &stat), c.setTimeout(greetingSeconds)); err != nil {
		return false, err
	}
	c.inode = stat.Ino
	if err := uninterrupted(func() error { return syscall.Connect(c.socket, &syscall.SockaddrUnix{Name: "@" + id.Socket()}) }); err != nil {
		return false, err
	}
	if ok, err := trusted(c.socket); !ok {
		return false, err
	}
	if err := binary.Write(c, binary.NativeEndian, toolwire.Greeting{Version: toolwire.Trace.Version, Probes: probes}); err != nil {
		return false, err
	}
	if err := c.receiveAnswer(); err != nil {
		return false, err
	}
	for _, tool := range []toolwire.Tool{toolwire.Check, toolwire.Debug} {
		if c.Answer == tool.Answer {
			hello := toolwire.Hello{Version: tool.Version, Declines: !permitted(c.Answer)}
			// From here on the tool may take its time, as a user at a breakpoint does.
			return !hello.Declines, cmp.Or(c.Channel().Send(hello), c.setTimeout(0))
		}
	}
	return true, nil
}

func (c *Connection) receiveAnswer() error {
	answer, control, controlBytes := make([]byte, 1), make([]byte, syscall.CmsgSpace(4)), 0
	err := uninterrupted(func() (err error) {
		_, controlBytes, _, _, err = syscall.Recvmsg(c.socket, answer, control, syscall.MSG_CMSG_CLOEXEC)
		return err
	})
	if err == syscall.EAGAIN {
		return fmt.Errorf("it did not answer in %d seconds", greetingSeconds)
	} else if err != nil {
		return err
	}
	c.Answer = toolwire.Answer(answer[0])
	if messages, _ := syscall.ParseSocketControlMessage(control[:controlBytes]); len(messages) == 1 {
		if files, _ := syscall.ParseUnixRights(&messages[0]); len(files) == 1 {
			c.File = files[0]
		}
	}
	return nil
}

// Channel frames messages on the connection.
func (c *Connection) Channel() *toolwire.Channel { return toolwire.NewChannel(c) }

// errClosed says that the program has closed the socket, as daemons do with all their files.
var errClosed = errors.New("the program has closed its connection to offcc")

func (c *Connection) check() error {
	var stat syscall.Stat_t
	if syscall.Fstat(c.socket, &stat) != nil || stat.Ino != c.inode || stat.Mode&syscall.S_IFMT != syscall.S_IFSOCK {
		return errClosed
	}
	return nil
}

func (c *Connection) Read(data []byte) (n int, err error) {
	if err := c.check(); err != nil {
		return 0, err
	}
	err = uninterrupted(func() error {
		n, err = syscall.Read(c.socket, data)
		return err
	})
	if err == nil && n == 0 && len(data) > 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

// Write raises no SIGPIPE, since signals are the program's.
func (c *Connection) Write(data []byte) (written int, err error) {
	for err = c.check(); err == nil && written < len(data); {
		err = uninterrupted(func() error {
			n, err := syscall.SendmsgN(c.socket, data[written:], nil, nil, syscall.MSG_NOSIGNAL)
			written += max(n, 0)
			return err
		})
	}
	return written, err
}

// Wake sends one byte, and never waits. It succeeds too if earlier ones have filled the socket.
func (c *Connection) Wake() error {
	if err := c.check(); err != nil {
		return err
	}
	if err := syscall.Sendmsg(c.socket, []byte{0}, nil, nil, syscall.MSG_NOSIGNAL|syscall.MSG_DONTWAIT); err != syscall.EAGAIN {
		return err
	}
	return nil
}

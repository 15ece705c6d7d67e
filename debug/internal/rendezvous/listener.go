// Package rendezvous is offcc's end of package toolwire: the socket, in Linux's
// abstract namespace, on which trace, check and debug hear from a program's processes.
//
// Each connection is served on a goroutine of its own. Any process can see the
// socket's name, so peers are admitted by their credentials.
package rendezvous

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/offcc/offcc/internal/system/files"
	"github.com/offcc/offcc/internal/wire/toolwire"
)

// greetingTime bounds the wait for a peer that connects and says nothing.
const greetingTime = 10 * time.Second

// A Server is a tool's part of a Listener.
type Server struct {
	Tool toolwire.Tool
	// Serve talks with a process that has greeted. The connection is closed when it returns.
	Serve func(*Peer)
	// Fail is called if no more connections can be accepted.
	Fail func(error)
	// Admits, if set, may let in a process of another user.
	Admits func(pid int) bool
}

// A Listener accepts connections until it is closed.
type Listener struct {
	ID toolwire.ID

	server    Server
	socket    int
	accepting chan struct{}
	// open has the connections that are being served, as keys.
	open    sync.Map
	serving sync.WaitGroup
}

// Listen starts to serve, under a new ID.
func Listen(server Server) (*Listener, error) {
	var random [8]byte
	_, _ = rand.Read(random[:]) // it never fails
	id := toolwire.NewID(binary.LittleEndian.Uint64(random[:]))
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("can't make a socket for the program to reach offcc: %w", err)
	}
	if err = unix.Bind(socket, &unix.SockaddrUnix{Name: "@" + id.Socket()}); err == nil {
		err = unix.Listen(socket, unix.SOMAXCONN)
	}
	if err != nil {
		_ = unix.Close(socket)
		return nil, fmt.Errorf("can't listen for the program: %w", err)
	}
	l := &Listener{ID: id, server: server, socket: socket, accepting: make(chan struct{})}
	go l.accept()
	return l, nil
}

// Environment gives the variables by which a program finds the listener. The
// tracer's is always among them: every runtime greets that, so one that can't
// serve the tool is found out. An outer tracer is still found, by toolwire.Limit.
func (l *Listener) Environment() []string {
	return slices.Compact([]string{l.server.Tool.Variable + "=" + l.ID.String(), toolwire.Trace.Variable + "=" + l.ID.String()})
}

func (l *Listener) accept() {
	defer close(l.accepting)
	for {
		fd, _, err := unix.Accept4(l.socket, unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
		switch {
		case err == unix.EINTR || err == unix.ECONNABORTED:
			continue
		case err == unix.EINVAL:
			return
		case err != nil:
			// Those that wait are refused.
			_ = unix.Shutdown(l.socket, unix.SHUT_RDWR)
			l.server.Fail(fmt.Errorf("can't accept a process's connection: %w", err))
			return
		}
		connection := os.NewFile(uintptr(fd), "program")
		peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
		l.open.Store(connection, true)
		l.serving.Go(func() {
			defer files.Close(connection)
			defer l.open.Delete(connection)
			if err == nil {
				l.serve(&Peer{File: connection, PID: int(peer.Pid), tool: l.server.Tool}, int(peer.Uid))
			}
		})
	}
}

func (l *Listener) serve(p *Peer, user int) {
	if user != os.Geteuid() && (l.server.Admits == nil || !l.server.Admits(p.PID)) {
		return
	}
	_ = p.SetReadDeadline(time.Now().Add(greetingTime))
	if binary.Read(p, binary.NativeEndian, &p.Greeting) == nil {
		_ = p.SetReadDeadline(time.Time{})
		l.server.Serve(p)
	}
}

// Close waits until all that has been sent is read, but not for processes that still run.
func (l *Listener) Close() {
	_ = unix.Shutdown(l.socket, unix.SHUT_RDWR)
	<-l.accepting
	for connection := range l.open.Range {
		if raw, err := connection.(*os.File).SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_RD) })
		}
	}
	l.serving.Wait()
	_ = unix.Close(l.socket)
}

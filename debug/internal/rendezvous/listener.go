// Package rendezvous lets the processes of a program that is checked or traced
// reach offcc, through a socket in Linux's abstract namespace.
//
// Each connection is served on a goroutine of its own. Any process can see the
// socket's name, so the server must decide by the peer's credentials.
package rendezvous

import (
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/offcc/offcc/internal/system/files"
)

// A Listener accepts connections until it is closed.
type Listener struct {
	socket    int
	accepting chan struct{}
	// open has the connections that are being served, as keys.
	open    sync.Map
	serving sync.WaitGroup
}

// Listen calls serve for each connection, and closes that when serve returns.
// If it can accept no more, it calls fail.
func Listen(name string, serve func(connection *os.File, peer *unix.Ucred), fail func(error)) (*Listener, error) {
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("can't make a socket for the program to reach offcc: %w", err)
	}
	if err = unix.Bind(socket, &unix.SockaddrUnix{Name: "@" + name}); err == nil {
		err = unix.Listen(socket, unix.SOMAXCONN)
	}
	if err != nil {
		_ = unix.Close(socket)
		return nil, fmt.Errorf("can't listen for the program: %w", err)
	}
	l := &Listener{socket: socket, accepting: make(chan struct{})}
	go l.accept(serve, fail)
	return l, nil
}

func (l *Listener) accept(serve func(*os.File, *unix.Ucred), fail func(error)) {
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
			fail(fmt.Errorf("can't accept a process's connection: %w", err))
			return
		}
		connection := os.NewFile(uintptr(fd), "program")
		peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
		l.open.Store(connection, true)
		l.serving.Go(func() {
			defer files.Close(connection)
			defer l.open.Delete(connection)
			if err == nil {
				serve(connection, peer)
			}
		})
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

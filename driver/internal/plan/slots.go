package plan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/offcc/offcc/internal/system/files"
)

// Slots bounds the subprocesses that run at once. Under make's jobserver, this
// process owns one slot, and takes a token from make for each further one
// ("Sharing Job Slots with GNU make", in make's manual).
type Slots struct {
	own chan struct{}
	// tokens is make's pipe, or nil.
	tokens *os.File
	// reader admits one goroutine at a time to the pipe.
	reader sync.Mutex
}

// NewSlots follows makeflags, the value of MAKEFLAGS, and otherwise allows count processes.
func NewSlots(makeflags string, count int) *Slots {
	s := new(Slots)
	// Variable assignments follow "--".
	flags, _, _ := strings.Cut(makeflags, " -- ")
	auth := ""
	for _, flag := range strings.Fields(flags) {
		name, value, _ := strings.Cut(flag, "=")
		switch name {
		case "--jobserver-auth", "--jobserver-fds":
			// If make has closed the pipe to this recipe, it is filling the cores by itself.
			auth, count = value, 1
		case "-j1":
			count = 1
		}
	}
	s.tokens = openJobserver(auth)
	s.own = make(chan struct{}, count)
	for range count {
		s.own <- struct{}{}
	}
	return s
}

func openJobserver(auth string) *os.File {
	path, named := strings.CutPrefix(auth, "fifo:")
	if !named {
		var read, write int
		if _, err := fmt.Sscanf(auth, "%d,%d", &read, &write); err != nil || !inherited(read) || !inherited(write) {
			return nil
		}
		// Opening the pipe anew keeps O_NONBLOCK from make's other children.
		path = fmt.Sprintf("/proc/self/fd/%d", read)
	}
	if info, err := os.Stat(path); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDWR|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	return file
}

// inherited tells make's descriptors from ones that Go has since opened under the same numbers.
func inherited(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0
}

// Acquire waits for a slot.
func (s *Slots) Acquire(ctx context.Context) (release func(), err error) {
	if s.tokens != nil {
		if release := s.acquireToken(ctx); release != nil {
			return release, nil
		}
	}
	select {
	case <-s.own:
		return s.releaseOwn, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// acquireToken waits for make's token or our own slot. It gives nil if the pipe fails or ctx ends.
func (s *Slots) acquireToken(ctx context.Context) (release func()) {
	s.reader.Lock()
	defer s.reader.Unlock()
	defer context.AfterFunc(ctx, s.wakeReader)()
	for {
		_ = s.tokens.SetReadDeadline(time.Time{})
		select {
		case <-s.own:
			return s.releaseOwn
		case <-ctx.Done():
			return nil
		default:
		}
		token := make([]byte, 1)
		_, err := s.tokens.Read(token)
		if err == nil {
			return func() { _, _ = s.tokens.Write(token) }
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		}
	}
}

func (s *Slots) releaseOwn() {
	s.own <- struct{}{}
	s.wakeReader()
}

func (s *Slots) wakeReader() {
	if s.tokens != nil {
		_ = s.tokens.SetReadDeadline(time.Now())
	}
}

// Close lets go of make's pipe. Every slot must have been released.
func (s *Slots) Close() {
	if s.tokens != nil {
		files.Close(s.tokens)
	}
}

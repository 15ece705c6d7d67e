package check

import (
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"syscall"

	"github.com/offcc/offcc/internal/wire/checkwire"
	"github.com/offcc/offcc/runtime/internal/privilege"
)

// A link is the process's connection to offcc check.
type link struct {
	mu     sync.Mutex
	out    *json.Encoder
	in     *json.Decoder
	images int
}

var connect = sync.OnceValue(func() *link {
	name := privilege.Getenv(checkwire.Variable)
	if name == "" {
		return nil
	}
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err == nil {
		for err = syscall.EINTR; err == syscall.EINTR; {
			err = syscall.Connect(fd, &syscall.SockaddrUnix{Name: "@" + name})
		}
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "offcc: warning: this process is not checked: can't reach offcc check (%s): %v\n", checkwire.Variable, err)
		return nil
	}
	socket := os.NewFile(uintptr(fd), "offcc check")
	return &link{out: json.NewEncoder(socket), in: json.NewDecoder(socket)}
})

// send ignores failure: with offcc check gone, there is nobody to tell.
func (l *link) send(m checkwire.Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	m.Version = checkwire.Version
	_ = l.out.Encode(m)
}

// describe gives an image's number and its layout, which may be empty.
func (l *link) describe(image []byte) (number int, layout checkwire.Layout) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.out.Encode(checkwire.Message{Version: checkwire.Version, Image: image}) == nil {
		_ = l.in.Decode(&layout)
	}
	l.images++
	return l.images - 1, layout
}

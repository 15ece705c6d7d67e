package trace

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"github.com/offcc/offcc/internal/wire/tracewire"
	"github.com/offcc/offcc/runtime/internal/privilege"
)

// greetingSeconds bounds the wait for a tracer that has been stopped.
const greetingSeconds = 10

// A link carries records to a tracer that has no eBPF.
type link struct {
	mu     sync.Mutex
	ring   *tracewire.Ring
	socket int
	// inode tells the socket from a file that the program has opened in its place.
	inode uint64
	// patience is how long to wait for room once the program has closed the socket. The tracer then polls, if it is there.
	patience time.Duration
}

var recording atomic.Pointer[link]

// Greet tells any offcc trace that follows this process that it is about to use
// a device, and waits until that is ready. Only the first call does anything.
var Greet = sync.OnceFunc(func() {
	named, _ := strconv.ParseUint(os.Getenv(tracewire.Variable), 10, 64)
	greet(tracewire.ID(named))
	var limit syscall.Rlimit
	if syscall.Getrlimit(tracewire.Limit, &limit) == nil && limit.Cur != named {
		greet(tracewire.ID(limit.Cur))
	}
})

func greet(id tracewire.ID) {
	if !id.Valid() {
		return
	}
	socket, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err == nil {
		var l *link
		if l, err = connect(socket, id); l != nil && recording.CompareAndSwap(nil, l) {
			return
		}
		_ = syscall.Close(socket)
	}
	// A tracer that has ended is no fault of the program's.
	if err != nil && err != syscall.ECONNREFUSED && err != syscall.ECONNRESET && err != syscall.EPIPE {
		fmt.Fprintf(os.Stderr, "offcc: warning: this process may not be traced: can't reach offcc trace: %v\n", err)
	}
}

func uninterrupted(call func() error) error {
	for {
		if err := call(); err != syscall.EINTR {
			return err
		}
	}
}

// connect gives no link if the tracer uses the probes, or may not see this program.
func connect(socket int, id tracewire.ID) (*link, error) {
	for _, option := range [...]int{syscall.SO_SNDTIMEO, syscall.SO_RCVTIMEO} {
		if err := syscall.SetsockoptTimeval(socket, syscall.SOL_SOCKET, option, &syscall.Timeval{Sec: greetingSeconds}); err != nil {
			return nil, err
		}
	}
	if err := uninterrupted(func() error { return syscall.Connect(socket, &syscall.SockaddrUnix{Name: "@" + id.Socket()}) }); err != nil {
		return nil, err
	}
	// Anybody can take the name of a tracer that has ended.
	peer, err := syscall.GetsockoptUcred(socket, syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	if err != nil {
		return nil, err
	}
	if peer.Uid != 0 && privilege.Raised() {
		return nil, nil
	}
	if peer.Uid != 0 && int(peer.Uid) != os.Geteuid() {
		return nil, fmt.Errorf("it belongs to user %d", peer.Uid)
	}
	greeting := tracewire.Greeting{Version: tracewire.Version, Probes: probesAddress()}
	if err := send(socket, unsafe.Slice((*byte)(unsafe.Pointer(&greeting)), unsafe.Sizeof(greeting))); err != nil {
		return nil, err
	}
	file, err := receiveRing(socket)
	if file < 0 {
		return nil, err
	}
	defer func() { _ = syscall.Close(file) }()
	var stat syscall.Stat_t
	if err := syscall.Fstat(socket, &stat); err != nil {
		return nil, err
	}
	memory, err := syscall.Mmap(file, 0, tracewire.RingBytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return &link{ring: tracewire.RingAt(memory), socket: socket, inode: stat.Ino, patience: 5 * time.Second}, nil
}

func send(socket int, data []byte) error {
	return syscall.Sendmsg(socket, data, nil, nil, syscall.MSG_NOSIGNAL|syscall.MSG_DONTWAIT)
}

// receiveRing waits for the answer, and gives its file or -1.
func receiveRing(socket int) (int, error) {
	answer, control, controlBytes := make([]byte, 1), make([]byte, syscall.CmsgSpace(4)), 0
	err := uninterrupted(func() (err error) {
		_, controlBytes, _, _, err = syscall.Recvmsg(socket, answer, control, syscall.MSG_CMSG_CLOEXEC)
		return err
	})
	if err == syscall.EAGAIN {
		return -1, fmt.Errorf("it did not answer in %d seconds", greetingSeconds)
	}
	if err != nil || tracewire.Answer(answer[0]) != tracewire.UseRing {
		return -1, err
	}
	if messages, _ := syscall.ParseSocketControlMessage(control[:controlBytes]); len(messages) == 1 {
		if files, _ := syscall.ParseUnixRights(&messages[0]); len(files) == 1 {
			return files[0], nil
		}
	}
	return -1, errors.New("its buffer did not arrive: are too many files open?")
}

// write waits while the ring is full and the tracer is there to empty it.
func (l *link) write(batch []byte, count uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	const pause = 200 * time.Microsecond
	for waited := time.Duration(0); !l.ring.Closed.Load(); waited += pause {
		written, wake := l.ring.Write(batch)
		reached := wake && l.wake()
		if written {
			return
		}
		if !reached && waited >= l.patience {
			l.patience = 0
			l.ring.Lost.Add(count)
			return
		}
		time.Sleep(pause)
	}
	// The socket stays open, since its number may be the program's by now.
	recording.CompareAndSwap(l, nil)
}

func (l *link) wake() bool {
	var stat syscall.Stat_t
	if syscall.Fstat(l.socket, &stat) != nil || stat.Ino != l.inode || stat.Mode&syscall.S_IFMT != syscall.S_IFSOCK {
		return false
	}
	err := send(l.socket, []byte{0})
	if err == syscall.EPIPE || err == syscall.ECONNRESET {
		l.ring.Closed.Store(true)
	}
	return err == nil || err == syscall.EAGAIN
}

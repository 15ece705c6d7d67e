package tracewire

import (
	"strconv"
	"syscall"
)

// Before it uses a device, a process that finds a tracer's ID connects to the
// tracer's socket, sends a Greeting and waits for an Answer. That gives the
// tracer time to attach to a program or library that it has not seen before.

// An ID names a tracer. Its top bits are fixed, so that no ordinary limit looks like one.
type ID uint64

const (
	idRandomBits = 44
	idPrefix     = 0x0ffcc
)

// NewID makes an ID of a random number.
func NewID(random uint64) ID { return ID(idPrefix<<idRandomBits | random&(1<<idRandomBits-1)) }

// Valid says whether NewID could have made the ID.
func (id ID) Valid() bool { return id>>idRandomBits == idPrefix }

func (id ID) String() string { return strconv.FormatUint(uint64(id), 10) }

// Socket gives the name of the tracer's socket, in Linux's abstract namespace.
func (id ID) Socket() string { return "offcc-trace-" + id.String() }

// The two places where a process looks for an ID.
const (
	// Variable is an environment variable.
	Variable = "OFFCC_TRACE_ID"
	// Limit is RLIMIT_LOCKS, whose soft value Linux has ignored since 2.4.25. Unlike
	// the environment, it can be set in a running process, and env -i keeps it.
	Limit = syscall.RLIMIT_AS + 1
)

// A Greeting starts a connection.
type Greeting struct {
	Version uint64
	// Probes is an address in the code that holds the process's probes.
	Probes uint64
}

// An Answer is one byte. A tracer that does not want the process gives none.
type Answer byte

// The answers.
const (
	// Probed says that the probes are attached.
	Probed Answer = 'P'
	// UseRing comes with the file of a Ring. From then on, each byte that the
	// process sends asks the tracer to empty the ring.
	UseRing Answer = 'R'
)

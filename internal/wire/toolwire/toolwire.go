// Package toolwire is the one connection between a program and the offcc commands
// that follow it: trace, check and debug.
//
// Before it uses a device, a process connects to the socket of each tool whose
// ID it finds, sends a Greeting, and waits for an Answer. That much is version 1
// of the trace's format, which programs already linked depend on. A tracer's
// records then take ways of their own (package tracewire). The other tools get a
// Hello, and then exchange messages, all framed by a Channel.
package toolwire

import (
	"strconv"
	"syscall"

	"github.com/offcc/offcc/internal/wire/tracewire"
)

// A Tool is an offcc command that follows a program.
type Tool struct {
	Name string
	// Variable is the environment variable that holds its ID.
	Variable string
	// Answer is how it answers a Greeting. A tracer may also say UseRing.
	Answer Answer
	// Version changes with the meaning of its messages, since a program carries
	// the runtime that it was linked with.
	Version uint64
}

// The tools. Their messages are those of tracewire, checkwire and debugwire.
var (
	Trace = Tool{"trace", "OFFCC_TRACE_ID", Probed, tracewire.Version}
	Check = Tool{"check", "OFFCC_CHECK_SOCKET", 'C', 2}
	Debug = Tool{"debug", "OFFCC_DEBUG_SOCKET", 'D', 2}
)

// An ID names one run of a tool. Its top bits are fixed, so that no ordinary limit looks like one.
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

// Socket gives the name of the tool's socket, in Linux's abstract namespace.
func (id ID) Socket() string { return "offcc-trace-" + id.String() }

// Limit is RLIMIT_LOCKS, whose soft value may hold a tracer's ID. Linux has ignored
// it since 2.4.25. Unlike the environment, it can be set in a running process, and env -i keeps it.
const Limit = syscall.RLIMIT_AS + 1

// A Greeting starts a connection.
type Greeting struct {
	// Version is that of Trace, whichever tool is greeted.
	Version uint64
	// Probes is an address in the code that holds the process's probes.
	Probes uint64
}

// An Answer is one byte. A tool that does not want the process gives none.
type Answer byte

// A tracer's answers.
const (
	// Probed says that the probes are attached.
	Probed Answer = 'P'
	// UseRing comes with the file of a tracewire.Ring. From then on, each byte that the
	// process sends asks the tracer to empty the ring.
	UseRing Answer = 'R'
)

// A Hello is a process's first message. A runtime that does not know the
// tool's Answer hangs up instead.
type Hello struct {
	// Version is that of the Tool.
	Version uint64
	// Declines says that the process is privileged, and will send no more.
	Declines bool `json:",omitempty"`
}

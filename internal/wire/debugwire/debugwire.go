// Package debugwire is the protocol between offcc debug and the emulators in
// the program that it runs: messages on a toolwire.Channel.
//
// The program knows registers, memory and call stacks, and nothing of DWARF. It
// sends an Event, and then answers each Request with a Reply until one resumes
// it. A change of their meaning must change toolwire.Debug.Version.
// The package has no state.
package debugwire

// MaxTransfer bounds the bytes of one read or write.
const MaxTransfer = 1 << 20

// A Space is a kind of memory, whatever the vendor's number for it.
type Space string

// The spaces.
const (
	Generic   Space = "generic"
	Global    Space = "global"
	Constant  Space = "constant"
	Shared    Space = "shared"
	Private   Space = "private"
	Parameter Space = "parameter"
)

// A Span is the code at [Low, High): addresses in a code object, or lines of PTX.
type Span struct{ Low, High uint64 }

// Holds says whether pc is in the span.
func (s Span) Holds(pc uint64) bool { return s.Low <= pc && pc < s.High }

// A Reason says why the program has stopped.
type Reason string

// The reasons.
const (
	// Loaded comes before an image's first launch, so that it can get its breakpoints.
	Loaded      Reason = "loaded"
	Hit         Reason = "hit"
	Stepped     Reason = "stepped"
	Interrupted Reason = "interrupted"
	Faulted     Reason = "faulted"
	// TeamEnded means that the team of a Step has no threads left.
	TeamEnded Reason = "team ended"
)

// An Event says that the program has stopped. Only one team exists at a time.
type Event struct {
	Reason Reason
	// Image numbers the images from 0. Container is the image, if just Loaded.
	Image     int
	Container []byte `json:",omitempty"`
	// Kernel is a symbol of the image.
	Kernel string
	// Teams and threads are numbered with x varying fastest.
	Team, Teams   uint64
	Threads       int
	WavefrontSize int
	// Stopped lists the threads that caused the event.
	Stopped []int
	// Breakpoints has the starts of the spans that were Hit.
	Breakpoints []uint64 `json:",omitempty"`
	Fault       string   `json:",omitempty"`
}

// An Op is what a Request asks for.
type Op string

// The operations. The first two may be sent while the program runs. They and Resume get no Reply.
const (
	// SetBreakpoints replaces those of Image by Spans, each the code of one
	// line. A wavefront that enters at the start of one stops within it.
	SetBreakpoints Op = "breakpoints"
	Interrupt      Op = "interrupt"
	// Resume runs on, until any Step ends.
	Resume Op = "resume"
	// Stacks lists the calls of Thread, or of all threads if that is negative.
	Stacks Op = "stacks"
	// Register reads the register with DWARF number Address, in a Frame of Thread.
	Register Op = "register"
	// Locate gives the address of a PTX variable named Symbol, as a Frame of
	// Thread sees it. With no Symbol, it gives that of a code object's start.
	Locate Op = "locate"
	// Read gives Size bytes at Address in Space, as Thread sees it; Write stores Data there.
	Read  Op = "read"
	Write Op = "write"
)

// A Request is a message from the debugger. Its Op says which fields count.
type Request struct {
	Op            Op
	Image         int    `json:",omitempty"`
	Spans         []Span `json:",omitempty"`
	Step          *Step  `json:",omitempty"`
	Thread, Frame int    `json:",omitempty"`
	Space         Space  `json:",omitempty"`
	Address, Size uint64 `json:",omitempty"`
	Symbol        string `json:",omitempty"`
	Data          []byte `json:",omitempty"`
}

// A Step runs a thread until it leaves some code. Its wavefront runs first, and
// other threads pass breakpoints unless the step is for a later Team.
type Step struct {
	Team uint64
	// Thread is negative to wait only for the team's end.
	Thread int
	// Depth is the length of the thread's stack while it is in the Span.
	Depth int
	Span  Span
	// Into stops in calls too.
	Into bool
}

// A Reply answers a Request.
type Reply struct {
	Error string `json:",omitempty"`
	// Stacks has the pc of each call, innermost first, and is empty for a thread that has ended.
	Stacks  [][]uint64 `json:",omitempty"`
	Address uint64     `json:",omitempty"`
	// Data is empty for a register whose value is lost.
	Data []byte `json:",omitempty"`
}

package offload

import "encoding/json"

// Probes is the instrumentation that a compile asks for. The values are stored in objects.
type Probes uint32

// All but the last two are named after the values of -fsanitize-coverage=.
const (
	ProbeFunc Probes = 1 << iota
	ProbeBB
	ProbeEdge
	TracePC
	TracePCGuard
	Inline8BitCounters
	InlineBoolFlag
	PCTable
	ControlFlow
	TraceCmp
	TraceLoads
	TraceStores
	// CountLines is --offload-coverage.
	CountLines
	// NearMisses is what -fsanitize=fuzzer adds for a device alone: see TraceSite.Graded.
	NearMisses

	// ProbeLevels say where the points are. Without one, SanitizerCoverage is off.
	ProbeLevels = ProbeFunc | ProbeBB | ProbeEdge
)

// Coverage describes the instrumentation of an image.
//
// The variable named State is an array of 64-bit words: Counters counts that only
// grow, then the number of events offered to the trace, then how often each site
// has run. The host zeroes the last two parts after each kernel. The variable
// named Trace holds TraceCapacity events of three words: a site's index and two operands.
type Coverage struct {
	State    string `json:"state"`
	Counters uint32 `json:"counters"`
	// Trace is empty if there are no sites.
	Trace     string           `json:"trace,omitempty"`
	Functions []ProbedFunction `json:"functions,omitempty"`
	Sites     []TraceSite      `json:"sites,omitempty"`
	// Files are the paths that each SourceLine picks from.
	Files []string `json:"files,omitempty"`
	// Lines is the coverage.Map of the counters, which the runtime only passes on.
	Lines json.RawMessage `json:"lines,omitempty"`
}

// The bounds of one kernel's trace. The quota keeps a hot loop from crowding out other sites.
const (
	TraceCapacity = 16384
	SiteQuota     = 256
	EventWords    = 3
)

// A ProbedFunction is a function with SanitizerCoverage.
type ProbedFunction struct {
	Name   string `json:"name"`
	Probes Probes `json:"probes"`
	// Blocks starts with the entry. It lists only points, unless Probes has ControlFlow.
	Blocks []ProbedBlock `json:"blocks"`
}

// NoCounter marks a block that is not a point, and IndirectCallee a call through a pointer.
const (
	NoCounter      = -1
	IndirectCallee = -1
)

// A ProbedBlock is a basic block.
type ProbedBlock struct {
	Counter int32      `json:"counter"`
	Source  SourceLine `json:"source,omitzero"`
	// Successors are indices of the function's blocks, and Callees of Coverage.Functions.
	Successors []int32 `json:"successors,omitempty"`
	Callees    []int32 `json:"callees,omitempty"`
}

// A SourceLine is where code comes from. Its Line is 0 if that is unknown.
type SourceLine struct {
	File uint32 `json:"file,omitempty"`
	Line uint32 `json:"line"`
}

// A SiteKind says which callback takes a site's events.
type SiteKind string

// The kinds of site. The constant of a ConstCompare is its first operand.
const (
	CompareSite      SiteKind = "cmp"
	ConstCompareSite SiteKind = "const_cmp"
	SwitchSite       SiteKind = "switch"
	LoadSite         SiteKind = "load"
	StoreSite        SiteKind = "store"
)

// A TraceSite is an instruction whose operands go to the trace.
type TraceSite struct {
	Kind   SiteKind   `json:"kind"`
	Source SourceLine `json:"source,omitzero"`
	// Bytes is the size of the operands, or of the access.
	Bytes uint32 `json:"bytes"`
	// Cases are a switch's values, in rising order.
	Cases []uint64 `json:"cases,omitempty"`
	// Graded marks a test of whether a byte equals a constant. libFuzzer learns
	// nothing from the operands of those, so each number of wrong bits has a counter.
	Graded bool `json:"graded,omitempty"`
}

// Package faults is offcc check's own side: it serves the checked processes,
// turns their findings into reports with source lines, and prints those.
//
// A Collector is safe for concurrent use. Reports are immutable once it gives them out.
package faults

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/debug/internal/info"
	"github.com/offcc/offcc/internal/wire/checkwire"
)

// A Severity is "error" or "warning".
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Report is one fault. Its JSON form is documented in docs/checking.md.
type Report struct {
	Kind     checkwire.Kind `json:"kind"`
	Severity Severity       `json:"severity"`
	Message  string         `json:"message"`
	Place
	Kernel string `json:"kernel,omitempty"`
	*Thread
	Variable string `json:"variable,omitempty"`
	Notes    []Note `json:"notes,omitempty"`
	Fix      string `json:"fix,omitempty"`

	// other is the place of a race's other access.
	other Place
}

// A Place is a line of source. It is zero if unknown.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// A Thread is one thread at one moment.
type Thread struct {
	Team   [3]uint32 `json:"team"`
	Thread [3]uint32 `json:"thread"`
	Stack  []Frame   `json:"stack"`
}

// A Frame is a call in progress.
type Frame struct {
	Function string `json:"function"`
	Place
	Inlined bool `json:"inlined,omitempty"`
	// PC is an address in a code object, or a line of PTX.
	PC uint64 `json:"pc"`
}

// A Note is another place that bears on a fault.
type Note struct {
	Message string `json:"message"`
	Place
}

// parsePlace reads "file:line". Constructs name files as the compiler was given them, so it looks for the whole path.
func parsePlace(text string, images ...*info.Image) Place {
	i := strings.LastIndexByte(text, ':')
	line, err := strconv.Atoi(text[i+1:])
	if i < 0 || err != nil {
		return Place{}
	}
	for _, m := range images {
		if row := slices.IndexFunc(m.Rows, func(r info.Row) bool { return info.SameFile(text[:i], r.File) }); row >= 0 {
			return Place{m.Rows[row].File, line}
		}
	}
	return Place{text[:i], line}
}

// lineAt gives the line of an address. Code that several lines share has none, and takes that of the code before it.
func lineAt(m *info.Image, routine *info.Routine, pc uint64) Place {
	for i := m.RowAt(pc); i >= 0 && routine != nil && routine.Holds(m.Rows[i].Low); i-- {
		if row := m.Rows[i]; row.Line != 0 {
			return Place{row.File, row.Line}
		}
	}
	return Place{}
}

// framesOf gives a stack's frames, inlined ones too, without clang's wrappers of regions.
func framesOf(m *info.Image, stack []uint64) []Frame {
	frames := []Frame{}
	for _, pc := range stack {
		routine, scope := m.RoutineAt(pc), m.ScopeAt(pc)
		place := lineAt(m, routine, pc)
		if scope == nil && routine != nil {
			frames = append(frames, Frame{Function: info.Title(routine.Name), Place: place, PC: pc})
		}
		for ; scope != nil; scope = scope.Parent {
			if scope = scope.Function(); !scope.Wrapper || len(frames) == 0 {
				frames = append(frames, Frame{scope.Title(), place, scope.Parent != nil, pc})
			}
			place = Place{scope.CallFile, scope.CallLine}
		}
	}
	return frames
}

// placeOf gives the innermost line of the user's own. A fault within the C++ library is its caller's.
func placeOf(frames []Frame) Place {
	var first Place
	for _, f := range frames {
		if f.Line != 0 && !strings.Contains(f.File, "/include/c++/") {
			return f.Place
		}
		first = cmp.Or(first, f.Place)
	}
	return first
}

// duplicates says whether two reports are of one fault.
func (r *Report) duplicates(other *Report) bool {
	switch {
	case r.Kind == checkwire.DataRace && other.Kind == checkwire.OutOfBounds && r.Variable != other.Variable:
		// The overrun has landed on a neighbour.
		return other.Line != 0 && (r.Place == other.Place || r.other == other.Place)
	case r.Kind != other.Kind || r.Variable != other.Variable:
		return false
	case r.Line == 0 || other.Line == 0:
		return r.Place == other.Place && r.Kernel == other.Kernel
	case r.Kind == checkwire.DataRace && r.Kernel == other.Kernel:
		return slices.ContainsFunc([]Place{r.Place, r.other}, func(p Place) bool { return p.Line != 0 && (p == other.Place || p == other.other) })
	}
	return r.Place == other.Place
}

// Package coverage is the format of the file that a run of a program built with
// --offload-coverage writes. The compiler writes each Map, and the runtime's C
// puts the counts beside it. The package keeps no state.
package coverage

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Version is the version of the file and of its maps.
const Version = 1

// Extension ends the name of each file.
const Extension = ".offcov"

// The limits of a file that Decode accepts.
const (
	MaxBytes = 256 << 20
	MaxLine  = 1 << 24
)

// A Side is where code runs.
type Side string

// The sides.
const (
	Host   Side = "host"
	Device Side = "device"
)

// A Run is one file: what one process counted.
type Run struct {
	Version int    `json:"offcc_coverage"`
	Units   []Unit `json:"units"`
}

// A Unit is one host object, or one image as one device ran it.
type Unit struct {
	Map    Map      `json:"map"`
	Counts []uint64 `json:"counts"`
}

// A Map says what a unit's counters stand for. Each counts the entries to one basic block.
type Map struct {
	Side      Side       `json:"side"`
	Files     []string   `json:"files"`
	Functions []Function `json:"functions,omitempty"`
	Lines     []Line     `json:"lines,omitempty"`
	Branches  []Branch   `json:"branches,omitempty"`
}

// A Place is a line of one of a map's files.
type Place struct {
	File int `json:"file"`
	Line int `json:"line"`
}

// A Function is one that the user wrote, with its entry's counter.
type Function struct {
	Place
	Name    string `json:"name"`
	Counter int32  `json:"counter"`
}

// A Line lists the blocks of one function that have code on it. It ran as often as the busiest.
type Line struct {
	Place
	Counters []int32 `json:"counters"`
}

// A Branch has a counter for each way out: true then false, or a switch's default then its cases.
type Branch struct {
	Place
	Column int `json:"column"`
	// Ordinal tells apart one function's branches at one column, as those of a macro are.
	Ordinal  int     `json:"ordinal,omitempty"`
	Counters []int32 `json:"counters"`
}

// Decode reads a file, and checks every index in it.
func Decode(data []byte) (*Run, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("a coverage file may have at most %d MiB", MaxBytes>>20)
	}
	// A later version may give any other field another type, which is no damage.
	var run Run
	err := json.Unmarshal(data, &run)
	switch {
	case run.Version > Version:
		return nil, fmt.Errorf("the coverage file has version %d, and this offcc reads up to %d: use a newer offcc", run.Version, Version)
	case run.Version < 1 && (err == nil || !strings.Contains(string(data[:min(len(data), 64)]), "offcc_coverage")):
		return nil, errors.New("not a coverage file of offcc's")
	}
	for i := 0; err == nil && i < len(run.Units); i++ {
		err = run.Units[i].check()
	}
	if err != nil {
		return nil, fmt.Errorf("damaged coverage file: %w", err)
	}
	return &run, nil
}

func (u *Unit) check() error {
	m := &u.Map
	if m.Side != Host && m.Side != Device {
		return fmt.Errorf("unknown side %q", m.Side)
	}
	for _, f := range m.Functions {
		if err := u.checkRecord(f.Place, f.Counter); err != nil {
			return err
		}
	}
	for _, l := range m.Lines {
		if err := u.checkRecord(l.Place, l.Counters...); err != nil {
			return err
		}
	}
	for _, b := range m.Branches {
		if err := u.checkRecord(b.Place, b.Counters...); err != nil {
			return err
		}
	}
	return nil
}

func (u *Unit) checkRecord(place Place, counters ...int32) error {
	if place.File < 0 || place.File >= len(u.Map.Files) {
		return fmt.Errorf("there is no file %d among %d", place.File, len(u.Map.Files))
	}
	if place.Line < 1 || place.Line > MaxLine {
		return fmt.Errorf("line %d is not between 1 and %d", place.Line, MaxLine)
	}
	for _, counter := range counters {
		if counter < 0 || int(counter) >= len(u.Counts) {
			return fmt.Errorf("there is no counter %d among %d", counter, len(u.Counts))
		}
	}
	return nil
}

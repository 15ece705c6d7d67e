// Package cover merges the files that runs of programs built with
// --offload-coverage write, and reports on host and device lines together.
//
// Counts are joined by file and line, so the runs may be of different programs,
// builds and devices, as long as the sources are the same. A Report is for one goroutine.
package cover

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/offcc/offcc/internal/format/coverage"
	"github.com/offcc/offcc/internal/system/files"
)

// A Report is the sum of some runs. The zero value is empty, and takes everything.
type Report struct {
	// NoHost and NoDevice leave a side's counts out, and Exclude the sources whose paths it matches.
	NoHost, NoDevice bool
	Exclude          *regexp.Regexp

	runs    int
	sources map[string]*source
	// named holds the path of every source of the runs, even one that is left out.
	named map[string]bool
}

// The sides, as indices.
const (
	host = iota
	device
	sides
)

// A count says how often something ran on each side that has code for it.
type count struct {
	built [sides]bool
	runs  [sides]uint64
}

func sum(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }

func (c count) plus(side int, runs uint64) count {
	c.built[side], c.runs[side] = true, sum(c.runs[side], runs)
	return c
}

func (c count) total() uint64 { return sum(c.runs[host], c.runs[device]) }

type branchKey struct{ line, column, ordinal, ways int }

type function struct {
	line int
	count
}

type source struct {
	path      string
	lines     map[int]count
	branches  map[branchKey][]count
	functions map[string]function
	// text is nil if the file can't be read.
	text []string
}

// Add reads one coverage file. If that fails, the report is as it was.
func (r *Report) Add(file io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(file, coverage.MaxBytes+1))
	if err != nil {
		return files.Cause(err)
	}
	run, err := coverage.Decode(data)
	if err != nil {
		return err
	}
	r.runs++
	if r.named == nil {
		r.named = map[string]bool{}
	}
	for _, unit := range run.Units {
		for _, path := range unit.Map.Files {
			r.named[path] = true
		}
		if unit.Map.Side == coverage.Host && !r.NoHost {
			r.addUnit(&unit, host)
		} else if unit.Map.Side == coverage.Device && !r.NoDevice {
			r.addUnit(&unit, device)
		}
	}
	return nil
}

func (r *Report) addUnit(unit *coverage.Unit, side int) {
	sources := make([]*source, len(unit.Map.Files))
	for i, path := range unit.Map.Files {
		sources[i] = r.source(path)
	}
	for _, line := range unit.Map.Lines {
		if s := sources[line.File]; s != nil && !s.isScaffolding(line.Line) {
			var busiest uint64
			for _, counter := range line.Counters {
				busiest = max(busiest, unit.Counts[counter])
			}
			s.lines[line.Line] = s.lines[line.Line].plus(side, busiest)
		}
	}
	for _, branch := range unit.Map.Branches {
		if s := sources[branch.File]; s != nil && !s.isScaffolding(branch.Line) && !s.inSharedLoopHeader(branch.Line, branch.Column) {
			key := branchKey{branch.Line, branch.Column, branch.Ordinal, len(branch.Counters)}
			if s.branches[key] == nil {
				s.branches[key] = make([]count, key.ways)
			}
			for i, counter := range branch.Counters {
				s.branches[key][i] = s.branches[key][i].plus(side, unit.Counts[counter])
			}
		}
	}
	for _, f := range unit.Map.Functions {
		if s := sources[f.File]; s != nil {
			s.functions[f.Name] = function{f.Line, s.functions[f.Name].plus(side, unit.Counts[f.Counter])}
		}
	}
}

// source gives nil for a file that is left out.
func (r *Report) source(path string) *source {
	if s := r.sources[path]; s != nil || r.Exclude != nil && r.Exclude.MatchString(path) {
		return s
	}
	if r.sources == nil {
		r.sources = map[string]*source{}
	}
	r.sources[path] = &source{path: path, text: readSource(path),
		lines: map[int]count{}, branches: map[branchKey][]count{}, functions: map[string]function{}}
	return r.sources[path]
}

// sorted lists the sources that have lines.
func (r *Report) sorted() []*source {
	list := slices.SortedFunc(maps.Values(r.sources), func(a, b *source) int { return cmp.Compare(a.path, b.path) })
	return slices.DeleteFunc(list, func(s *source) bool { return len(s.lines) == 0 })
}

// Sources lists the sources that the runs name, even those that are left out.
func (r *Report) Sources() []string { return slices.Sorted(maps.Keys(r.named)) }

// Unread lists the sources that could not be read. Their directives count as lines, and the page lacks their text.
func (r *Report) Unread() []string {
	var paths []string
	for _, s := range r.sorted() {
		if s.text == nil {
			paths = append(paths, s.path)
		}
	}
	return paths
}

func (s *source) sortedBranches() []branchKey {
	return slices.SortedFunc(maps.Keys(s.branches), func(a, b branchKey) int {
		return cmp.Or(a.line-b.line, cmp.Compare(a.column, b.column), cmp.Compare(a.ordinal, b.ordinal), a.ways-b.ways)
	})
}

// A ratio is how many of some things ran.
type ratio struct{ hit, all int }

func (r *ratio) add(runs uint64) {
	if r.all++; runs > 0 {
		r.hit++
	}
}

// percent rounds down, so that 100 means all.
func (r ratio) percent() float64 { return float64(1000*r.hit/r.all) / 10 }

func (r ratio) String() string {
	if r.all == 0 {
		return "-"
	}
	return fmt.Sprintf("%d/%d %5.1f%%", r.hit, r.all, r.percent())
}

// A tally is one row of a summary.
type tally struct {
	lines, branches, functions ratio
	side                       [sides]ratio
}

var columnNames = []string{"lines", "on host", "on device", "branches", "functions"}

func (t tally) columns() []ratio {
	return []ratio{t.lines, t.side[host], t.side[device], t.branches, t.functions}
}

func tallyOf(sources ...*source) (t tally) {
	for _, s := range sources {
		for _, c := range s.lines {
			t.lines.add(c.total())
			for side := range sides {
				if c.built[side] {
					t.side[side].add(c.runs[side])
				}
			}
		}
		for _, ways := range s.branches {
			for _, c := range ways {
				t.branches.add(c.total())
			}
		}
		for _, f := range s.functions {
			t.functions.add(f.total())
		}
	}
	return t
}

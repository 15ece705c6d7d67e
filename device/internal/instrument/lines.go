package instrument

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/format/coverage"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A lineMapper says which source each counter stands for.
type lineMapper struct {
	coverage.Map
	files map[[2]string]int
	// jumps holds the lines on which a function has only jumps.
	jumps []coverage.Line
}

func newLineMapper(side coverage.Side) *lineMapper {
	return &lineMapper{Map: coverage.Map{Side: side}, files: map[[2]string]int{}}
}

func (l *lineMapper) isEmpty() bool { return len(l.Lines) == 0 }

func (l *lineMapper) locate(place llvm.SourcePlace) coverage.Place {
	key := [2]string{place.Directory, place.File}
	file, ok := l.files[key]
	if !ok {
		path := filepath.Clean(place.File)
		if !filepath.IsAbs(path) {
			path = filepath.Join(place.Directory, path)
		}
		file, l.files[key], l.Files = len(l.Files), len(l.Files), append(l.Files, path)
	}
	return coverage.Place{File: file, Line: place.Line}
}

func (l *lineMapper) add(f *function) {
	entry := f.counters[f.Entry()]
	code, jumps := map[coverage.Place][]int32{}, map[coverage.Place][]int32{}
	ordinals := map[llvm.SourcePlace]int{}
	var order []coverage.Place
	note := func(into map[coverage.Place][]int32, place coverage.Place, counter int32) {
		if code[place] == nil && jumps[place] == nil {
			order = append(order, place)
		}
		if list := into[place]; len(list) == 0 || list[len(list)-1] != counter {
			into[place] = append(list, counter)
		}
	}
	if name, ok := sourceName(f.Name()); ok && f.Place().Line != 0 {
		place := l.locate(f.Place())
		l.Functions = append(l.Functions, coverage.Function{Place: place, Name: name, Counter: entry})
		note(code, place, entry)
	}
	for _, block := range f.Blocks() {
		counter, ok := f.counters[block]
		if !ok {
			continue
		}
		for _, inst := range block.Instructions() {
			place := inst.Place()
			switch op := inst.Opcode(); {
			case place.Line == 0, op == llvm.Phi, op == llvm.Unreachable, strings.HasPrefix(inst.CalleeName(), "llvm.lifetime."):
			case op == llvm.Br && len(block.Successors()) == 1:
				note(jumps, l.locate(place), counter)
			case op == llvm.Br || op == llvm.Switch:
				l.addBranch(f, block, place, ordinals)
				fallthrough
			default:
				note(code, l.locate(place), counter)
			}
		}
	}
	for _, place := range order {
		if code[place] != nil {
			l.Lines = append(l.Lines, coverage.Line{Place: place, Counters: code[place]})
		} else {
			l.jumps = append(l.jumps, coverage.Line{Place: place, Counters: jumps[place]})
		}
	}
}

// finish counts a jump only on a line that has nothing else, like that of a break.
// The jumps that join paths, or lead to an outlined loop, borrow the lines of other code.
func (l *lineMapper) finish() {
	hasCode := map[coverage.Place]bool{}
	for _, line := range l.Lines {
		hasCode[line.Place] = true
	}
	l.Lines = append(l.Lines, slices.DeleteFunc(l.jumps, func(line coverage.Line) bool { return hasCode[line.Place] })...)
}

func (l *lineMapper) addBranch(f *function, block llvm.Block, place llvm.SourcePlace, ordinals map[llvm.SourcePlace]int) {
	if asksRuntime(block.Terminator().Operand(0)) {
		return
	}
	branch := coverage.Branch{Place: l.locate(place), Column: place.Column, Ordinal: ordinals[place]}
	ordinals[place]++
	for _, successor := range block.Successors() {
		if counter, ok := f.counters[successor]; ok {
			branch.Counters = append(branch.Counters, counter)
		}
	}
	if len(branch.Counters) > 1 {
		l.Branches = append(l.Branches, branch)
	}
}

// asksRuntime recognises a condition that the front end wrote, such as whether a launch failed.
func asksRuntime(condition llvm.Value) bool {
	if condition.Opcode() == llvm.ICmp {
		condition = condition.Operand(0)
	}
	return ir.HasPrefix(condition.CalleeName(), "__kmpc_", "__tgt_", "__offcc_")
}

// sourceName gives a function's symbol without the suffix of a clash, if it is one that the user wrote.
func sourceName(symbol string) (string, bool) {
	name, _, _ := strings.Cut(symbol, ".")
	made := name == "" || strings.Contains(symbol, "omp_outlined") || strings.Contains(symbol, "omp_par") ||
		ir.HasPrefix(name, ir.RegionPrefix, "__omp_", "_omp_", "_red_", "__cxx_global_", "_GLOBAL__", "__clang_")
	return name, !made
}

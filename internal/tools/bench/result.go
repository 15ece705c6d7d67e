package main

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
)

// A result is one figure of offcc's, beside the peer's.
type result struct {
	what, peer, unit string
	ours, theirs     float64
	goal             goal
}

// A goal bounds a result. The zero goal is none.
type goal struct {
	kind  goalKind
	limit float64
}

type goalKind int

const (
	noGoal goalKind = iota
	ratioAtMost
	ratioAtLeast
	figureAtMost
)

func (r result) met() bool {
	switch r.goal.kind {
	case ratioAtMost:
		return r.ours/r.theirs <= r.goal.limit
	case ratioAtLeast:
		return r.ours/r.theirs >= r.goal.limit
	case figureAtMost:
		return r.ours <= r.goal.limit
	}
	return true
}

const tableLine = "| %-25s | %-12s | %10s | %-16s | %10s | %5s | %-12s | %-6s |\n"

var tableHead = fmt.Sprintf(tableLine, "row", "figure", "offcc", "peer", "its figure", "ratio", "goal", "") + "|---|---|--:|---|--:|--:|---|---|\n"

func tableNote(name, note string) string {
	return fmt.Sprintf(tableLine, name, "", "", "", "", "", "", note)
}

func (r result) line(name string) string {
	var theirs, ratio, goal string
	if r.peer != "" {
		theirs, ratio = quantity(r.theirs, r.unit), fmt.Sprintf("%.2f", r.ours/r.theirs)
	}
	verdict := "met"
	if !r.met() {
		verdict = "MISSED"
	}
	switch r.goal.kind {
	case noGoal:
		verdict = ""
	case ratioAtMost:
		goal = fmt.Sprint("ratio ≤ ", r.goal.limit)
	case ratioAtLeast:
		goal = fmt.Sprint("ratio ≥ ", r.goal.limit)
	case figureAtMost:
		goal = fmt.Sprint("≤ ", r.goal.limit)
	}
	return fmt.Sprintf(tableLine, name, r.what, quantity(r.ours, r.unit), r.peer, theirs, ratio, goal, verdict)
}

func quantity(value float64, unit string) string {
	switch {
	case unit == "":
		return fmt.Sprint(value)
	case math.Abs(value) < 100:
		return fmt.Sprintf("%.1f %s", value, unit)
	}
	return fmt.Sprintf("%.0f %s", value, unit)
}

// A sampler does a piece of work once, and gives the same figures each time.
type sampler func() ([]float64, error)

// medians runs the samplers in turns, so that a change in the machine's load falls
// on all alike, and gives the median of each one's figures.
func medians(runs int, samplers ...sampler) ([][]float64, error) {
	samples := make([][][]float64, len(samplers))
	for run := range runs {
		for turn := range samplers {
			i := (run + turn) % len(samplers)
			figures, err := samplers[i]()
			if err != nil {
				return nil, err
			}
			if run == 0 {
				samples[i] = make([][]float64, len(figures))
			}
			for j, figure := range figures {
				samples[i][j] = append(samples[i][j], figure)
			}
		}
	}
	result := make([][]float64, len(samplers))
	for i := range samples {
		for _, values := range samples[i] {
			slices.Sort(values)
			result[i] = append(result[i], (values[(runs-1)/2]+values[runs/2])/2)
		}
	}
	return result, nil
}

func describeMachine() string {
	processor := "an unknown processor"
	info, _ := os.ReadFile("/proc/cpuinfo")
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		processor = string(match[1])
	}
	return fmt.Sprintf("%d cores of %s", runtime.NumCPU(), processor)
}

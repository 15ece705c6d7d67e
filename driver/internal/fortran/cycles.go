package fortran

import (
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/driver/internal/lazy"
)

var (
	cycle = lazy.Regexp(`^((?:if\(.*\))?)cycle(\w*)$`)
	// takesCycle matches the constructs in whose loop flang allows that statement.
	takesCycle = lazy.Regexp(`^(do|simd|(distribute)?paralleldo(simd)?|targetteamsdistribute.*)$`)
)

// jumpForCycles replaces each CYCLE of a construct's innermost loop with a jump to the end of its body.
// flang refuses that statement under most directives, and it would skip the copies for lastprivate.
func (r *rewriter) jumpForCycles(c *construct) {
	if !loopName().MatchString(c.name) || takesCycle().MatchString(c.name) && !c.distributesLastValues() ||
		!slices.ContainsFunc(r.program[c.first:c.last], func(s *statement) bool { return cycle().MatchString(s.code) }) {
		return
	}
	loops, innermost := r.loopsOf(c)
	if loops == nil {
		return
	}
	name, end := strings.TrimSuffix(loops[len(loops)-1].name, ":"), r.loopEnd(innermost)
	var label string
	for i, depth := innermost+1, 0; i < end; i++ {
		s := r.program[i]
		switch match := cycle().FindStringSubmatch(s.code); {
		case isLoop(s.code):
			depth++
		case endDo().MatchString(s.code):
			depth--
		case match != nil && (match[2] == "" && depth == 0 || match[2] != "" && match[2] == name):
			if label == "" {
				label = r.newLabel()
				r.program[end].before = append(r.program[end].before, label+" continue")
			}
			s.replace(match[1] + "go to " + label)
		}
	}
}

// newLabel counts down from the highest that Fortran has.
func (r *rewriter) newLabel() string {
	const highest = 99999
	for {
		label := strconv.Itoa(highest - r.labels)
		if r.labels++; !slices.ContainsFunc(r.program, func(s *statement) bool { return s.label == label }) {
			return label
		}
	}
}

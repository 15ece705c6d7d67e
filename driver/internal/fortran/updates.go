package fortran

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// updateInRuns gives the lines of a `target update` in which each section that may have gaps is
// copied a contiguous run at a time. flang drops a stride, and takes any section for one run.
func updateInRuns(d directive) (lines []string) {
	common := d.without("to", "from", "nowait")
	rest := common
	for _, c := range d.clauses {
		if c.name != "to" && c.name != "from" {
			continue
		}
		parts := split(c.argument, ':')
		modifiers := strings.Join(append(slices.Clone(parts[:len(parts)-1]), ""), ":")
		for _, item := range split(parts[len(parts)-1], ',') {
			motion := func(item string) clause { return clause{c.name, modifiers + item} }
			if s, found := sectionWithGaps(item); found && !strings.Contains(squeezed(modifiers), "iterator(") {
				lines = append(lines, s.inRuns(func(run string) string { return common.with(motion(run)).String() })...)
			} else {
				rest = rest.with(motion(item))
			}
		}
	}
	if lines == nil {
		return []string{d.String()}
	}
	if len(rest.clauses) > len(common.clauses) {
		lines = append(lines, rest.String())
	}
	return lines
}

// A section is array(subscripts)suffix.
type section struct {
	array, suffix string
	// subscripts have one part for a scalar, and two or three for a range.
	subscripts [][]string
	// firstLoop is the first dimension that is not part of a run.
	firstLoop int
}

func isStrided(subscript []string) bool { return len(subscript) == 3 && subscript[2] != "1" }

// sectionWithGaps reads an item, and says whether its form allows gaps.
func sectionWithGaps(item string) (section, bool) {
	for from := 0; strings.Contains(item[from:], "("); {
		open := from + strings.Index(item[from:], "(")
		end := closing(item, open)
		if end < 0 {
			break
		}
		s := section{array: item[:open], suffix: item[end+1:], firstLoop: -1}
		whole := true
		for i, text := range split(item[open+1:end], ',') {
			subscript := split(text, ':')
			if s.firstLoop < 0 && (isStrided(subscript) || len(subscript) > 1 && !whole) {
				s.firstLoop = i
			}
			s.subscripts, whole = append(s.subscripts, subscript), whole && squeezed(text) == ":"
		}
		if s.firstLoop >= 0 {
			return s, true
		}
		from = end
	}
	return section{}, false
}

func (s section) String() string {
	var subscripts []string
	for _, subscript := range s.subscripts {
		subscripts = append(subscripts, strings.Join(subscript, ":"))
	}
	return s.array + "(" + strings.Join(subscripts, ",") + ")" + s.suffix
}

// inRuns gives the loops over a section's runs, around the directive that update makes for one.
func (s section) inRuns(update func(run string) string) []string {
	run := s
	run.subscripts = slices.Clone(s.subscripts)
	body := []string{""}
	var counters []string
	for i := s.firstLoop; i < len(s.subscripts); i++ {
		if len(s.subscripts[i]) == 1 {
			continue
		}
		counter, bounds := fmt.Sprintf("offcc_index%d", i+1), append(slices.Clone(s.subscripts[i]), "1")
		loop := fmt.Sprintf("do %s = %s, %s, %s", counter, cmp.Or(bounds[0], fmt.Sprintf("lbound(%s, %d, 8)", s.array, i+1)),
			cmp.Or(bounds[1], fmt.Sprintf("ubound(%s, %d, 8)", s.array, i+1)), bounds[2])
		counters, run.subscripts[i] = append(counters, counter), []string{counter, counter}
		body = slices.Concat([]string{loop}, body, []string{"end do"})
	}
	body[len(counters)] = update(run.String())
	body = slices.Concat([]string{"block", "integer(8) :: " + strings.Join(counters, ", ")}, body, []string{"end block"})
	if slices.ContainsFunc(s.subscripts, isStrided) {
		return body
	}
	// Bounds such as a(1:n,1:m) mostly cover whole columns, and then one copy does.
	return slices.Concat([]string{"if (is_contiguous(" + s.String() + ")) then", update(s.String()), "else"}, body, []string{"end if"})
}

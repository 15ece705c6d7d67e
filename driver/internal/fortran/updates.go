package fortran

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// updateInRuns has a `target update` copy each section that may have gaps a contiguous
// run at a time. flang drops a stride, and takes any section for one run.
func (r *rewriter) updateInRuns(c *construct) {
	common := c.clone().drop("to", "from", "nowait")
	rest := common.clone()
	var lines []string
	var measures bool
	for _, motion := range c.all("to", "from") {
		modifiers, items := motion.list()
		for _, item := range items {
			argument := func(part string) string { return modifiers + part }
			if r.needsMeasuring(c, item) {
				argument, measures = func(part string) string { return modifiers + measured(part) }, true
			}
			if s, found := sectionWithGaps(item); found && !strings.Contains(modifiers, "iterator(") {
				lines = append(lines, s.inRuns(func(run string) string { return common.clone().add(motion.name, argument(run)).String() })...)
			} else {
				rest.add(motion.name, argument(item))
			}
		}
	}
	if measures {
		r.declare(c, sectionStart...)
	} else if lines == nil {
		return
	}
	if len(rest.clauses) > len(common.clauses) {
		lines = append(lines, rest.String())
	}
	r.program[c.first].replace(lines...)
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

func isWhole(subscript []string) bool { return slices.Equal(subscript, []string{"", ""}) }

// sectionAt reads the subscripts between two parentheses of an item.
func sectionAt(item string, open, end int) section {
	s := section{array: item[:open], suffix: item[end+1:], firstLoop: -1}
	for _, text := range split(item[open+1:end], ',') {
		s.subscripts = append(s.subscripts, split(text, ':'))
	}
	return s
}

// sectionWithGaps reads an item, and says whether its form allows gaps.
func sectionWithGaps(item string) (section, bool) {
	for from := 0; strings.Contains(item[from:], "("); {
		open := from + strings.Index(item[from:], "(")
		end := closing(item, open)
		if end < 0 {
			break
		}
		s, whole := sectionAt(item, open, end), true
		for i, subscript := range s.subscripts {
			if s.firstLoop < 0 && (isStrided(subscript) || len(subscript) > 1 && !whole) {
				s.firstLoop = i
			}
			whole = whole && isWhole(subscript)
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
	body = slices.Concat(blockStartLines("integer(8) :: "+strings.Join(counters, ", ")), body, []string{"end block"})
	if slices.ContainsFunc(s.subscripts, isStrided) {
		return body
	}
	// Bounds such as a(1:n,1:m) mostly cover whole columns, and then one copy does.
	return slices.Concat([]string{"if (is_contiguous(" + s.String() + ")) then", update(s.String()), "else"}, body, []string{"end if"})
}

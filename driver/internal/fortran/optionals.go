package fortran

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/offcc/offcc/driver/internal/lazy"
)

var names = lazy.Regexp(`[a-z][\w$]*`)

// optionalNames lists every name that may be an optional dummy's, and others. It saves most regions a probe.
func (p program) optionalNames() (all []string) {
	// A submodule's dummies may be declared in another source.
	isSubmodule := slices.ContainsFunc(p, func(s *statement) bool { return strings.HasPrefix(s.code, "submodule(") })
	for _, s := range p {
		if _, declared, found := strings.Cut(s.code, "optional"); found {
			all = append(all, names().FindAllString(declared, -1)...)
		} else if isSubmodule && strings.HasPrefix(s.code, "moduleprocedure") {
			return []string{anyName}
		}
	}
	return all
}

const anyName = "*"

// copyOptionals serves the optional scalars that a region gets copies of. flang reads them even when they are absent.
// An allocatable of the same name stands in for each, which counts as absent too when it is passed on unallocated.
func (r *rewriter) copyOptionals(c *construct) {
	if !c.isTarget() || !r.mayNameOptionals(c) {
		return
	}
	region, _ := r.survey(c)
	var declared, copies, hiding, moves []string
	for _, s := range region.symbols {
		if !s.is("OPTIONAL") || c.lists(s.name, "map", "reduction", "in_reduction", "lastprivate", "linear", "is_device_ptr", "has_device_addr", "depend") {
			continue
		}
		a, _ := r.describe(c, s.name)
		// mapStrings sees to the other strings.
		if s.isString() && s.is("INTENT(IN") && a.rank == 0 && !c.lists(s.name, "firstprivate") {
			c.add("map", "to:"+s.name)
		}
		if categoryOf(s, a) != "scalar" || r.mapType(c, s.name) != "" {
			continue
		}
		given := fmt.Sprintf("offcc_given%d", len(declared))
		declared, hiding = append(declared, a.typeName+", allocatable :: "+given), append(hiding, a.typeName+", allocatable :: "+s.name)
		copies = append(copies, fmt.Sprintf("if (present(%s)) allocate(%s, source=%[1]s)", s.name, given))
		moves = append(moves, fmt.Sprintf("call move_alloc(%s, %s)", given, s.name))
		r.askAllocated(c, s.name)
		// It would otherwise be mapped by the rule for allocatables.
		if !c.lists(s.name, "private", "firstprivate") {
			c.add("map", "to:"+s.name)
		}
	}
	if len(declared) > 0 {
		r.surround(c, slices.Concat(blockStartLines(declared...), copies, blockStartLines(hiding...), moves), []string{"end block", "end block"})
	}
}

func (r *rewriter) mayBeOptional(name string) bool {
	return name != "" && names().FindString(name) == name && (slices.Contains(r.optionals, name) || slices.Contains(r.optionals, anyName))
}

func (r *rewriter) mayNameOptionals(c *construct) bool {
	return slices.ContainsFunc(r.optionals, func(name string) bool {
		return name == anyName || slices.ContainsFunc(r.program[c.first:c.last+1], func(s *statement) bool { return s.mentions(name) })
	})
}

// askAllocated changes a construct's calls of PRESENT for a variable.
func (r *rewriter) askAllocated(c *construct, variable string) {
	call := regexp.MustCompile(`(?i)^present\s*\(\s*(a\s*=\s*)?` + regexp.QuoteMeta(variable) + `\s*\)`)
	changed := func(text string) string {
		for _, i := range slices.Backward(outsideLiterals(text, func(i, _ int) bool { return call.MatchString(text[i:]) })) {
			if i == 0 || !isNamePart(strings.ToLower(text[i-1 : i])[0]) && text[i-1] != '%' {
				text = text[:i] + "allocated(" + variable + ")" + text[i+len(call.FindString(text[i:])):]
			}
		}
		return text
	}
	for _, s := range r.program[c.first : c.last+1] {
		s.code, s.written = changed(s.code), changed(s.written)
		if s.omp != nil {
			for i, clause := range s.omp.clauses {
				s.omp.clauses[i].argument = changed(clause.argument)
			}
		}
	}
}

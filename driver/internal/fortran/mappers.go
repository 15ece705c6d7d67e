package fortran

import (
	"slices"
	"strings"
)

// mapComponents serves a structure that a region passes whole, and no clause lists. flang maps its allocatable components
// only if the source has already mapped a variable of its type. So a directive that never runs does that.
func (r *rewriter) mapComponents(c *construct) {
	if !c.isTarget() || !r.mayPassStructure(c) {
		return
	}
	region, _ := r.survey(c)
	var passed []string
	for _, s := range region.symbols {
		isStructure := strings.HasPrefix(s.words[len(s.words)-1], "TYPE(")
		if !isStructure || s.is("POINTER") || s.is("ALLOCATABLE") || s.is("OmpDeclareTarget") || !r.usesWhole(c, s.name) || r.mayBeAssumedSize(s.name) ||
			c.lists(s.name, "map", "private", "firstprivate", "lastprivate", "reduction", "is_device_ptr", "has_device_addr") {
			continue
		}
		passed, r.mapped[s.name] = append(passed, s.name), true
	}
	if passed != nil {
		r.surround(c, []string{"if (.false.) then", "!$omp target data map(" + strings.Join(passed, ",") + ")", "!$omp end target data", "end if"}, nil)
	}
}

// mayBeAssumedSize finds an array that has no end, and so can't be mapped whole.
func (p program) mayBeAssumedSize(name string) bool {
	return slices.ContainsFunc(p, func(s *statement) bool {
		return (strings.HasPrefix(s.code, "type(") || strings.HasPrefix(s.code, "dimension")) && strings.Contains(s.code, "*)") && s.mentions(name)
	})
}

// usesWhole says whether a construct's statements name a variable with no component after it.
func (r *rewriter) usesWhole(c *construct, name string) bool {
	return slices.ContainsFunc(r.program[c.first:c.last+1], func(s *statement) bool {
		return slices.ContainsFunc(occurrences(s.code, name), func(at int) bool {
			end := at + len(name)
			if strings.HasPrefix(s.code[end:], "(") {
				end = max(closing(s.code, end)+1, end)
			}
			return !strings.HasPrefix(s.code[end:], "%")
		})
	})
}

// mayPassStructure spares the probe in a source that has no sign of a derived type, for a region that calls no subroutine.
func (r *rewriter) mayPassStructure(c *construct) bool {
	return slices.ContainsFunc(r.program, func(s *statement) bool { return strings.HasPrefix(s.code, "type(") || strings.Contains(s.code, "%") }) ||
		slices.ContainsFunc(r.program[c.first:c.last+1], func(s *statement) bool { return strings.HasPrefix(s.code, "call") || strings.Contains(s.code, ")call") })
}

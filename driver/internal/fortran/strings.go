package fortran

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// measureStrings serves the mapped sections of arrays of strings. flang counts a string as one
// byte for the start, and often for the size, and its IR does not always keep the true length.
func (r *rewriter) measureStrings(c *construct) {
	c.editItems(func(item string) string {
		if !r.holdsStrings(c, item) {
			return item
		}
		return measured(item)
	}, "map")
	if strings.Contains(c.String(), "offcc_section_start(") {
		r.declare(c, sectionStart...)
	}
}

// holdsStrings says whether an item is some of the elements of an array of strings.
func (r *rewriter) holdsStrings(c *construct, item string) bool {
	s, ok := lastSection(item)
	if !ok || strings.Contains(c.String(), "iterator(") || !slices.ContainsFunc(s.subscripts, func(parts []string) bool { return !isWhole(parts) }) {
		return false
	}
	a, _ := r.describe(c, item)
	isSubstring := strings.HasSuffix(s.array, ")") || a.rank == 0 && len(s.subscripts[0]) > 1
	return strings.HasPrefix(a.typeName, "CHARACTER") && !isSubstring
}

// lastSection reads the subscripts that end an item.
func lastSection(item string) (section, bool) {
	opens := outsideLiterals(item, func(i, depth int) bool { return depth == 0 && item[i] == '(' })
	if len(opens) == 0 || closing(item, opens[len(opens)-1]) != len(item)-1 {
		return section{}, false
	}
	return sectionAt(item, opens[len(opens)-1], len(item)-1), true
}

// measured passes an item's own descriptor along with its first subscript.
func measured(item string) string {
	s, _ := lastSection(item)
	first := &s.subscripts[0][0]
	*first = fmt.Sprintf("offcc_section_start(int(%s,8),%s)", cmp.Or(*first, "lbound("+s.array+",1)"), item)
	return s.String()
}

package fortran

import (
	"strconv"
	"strings"
)

// narrowCounts gives the numbers of teams and threads the only kind that flang takes for them.
func (r *rewriter) narrowCounts(c *construct) {
	for i, clause := range c.clauses {
		if clause.name != "num_teams" && clause.name != "thread_limit" || clause.argument == "" {
			continue
		}
		counts := split(clause.argument, ':')
		for k, count := range counts {
			if r.hasOtherKind(c, count) {
				counts[k] = "int(" + count + ",4)"
			}
		}
		c.clauses[i].argument = strings.Join(counts, ":")
	}
}

func (r *rewriter) hasOtherKind(c *construct, count string) bool {
	if _, err := strconv.Atoi(count); err == nil {
		return r.wideIntegers
	}
	a, _ := r.describe(c, count)
	return strings.HasPrefix(a.typeName, "INTEGER") && a.typeName != "INTEGER(4)"
}

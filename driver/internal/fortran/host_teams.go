package fortran

import (
	"slices"
	"strings"
)

// reduceInEachTeam serves a reduction of `teams` outside any target region. flang gives each team its own copy only
// inside `distribute`, so the block becomes a distributed loop with one iteration for each team.
func (r *rewriter) reduceInEachTeam(c *construct) {
	if c.name != "teams" || c.target() != nil || !c.has("reduction") || slices.ContainsFunc(r.all, func(inner *construct) bool {
		return inner.parent == c && (strings.HasPrefix(inner.name, "distribute") || inner.name == "loop")
	}) {
		return
	}
	r.declare(c, "use omp_lib, only: offcc_teams => omp_get_num_teams", "integer :: offcc_team")
	first, last := r.program[c.first], r.program[c.last]
	first.after = append(first.after, "!$omp distribute dist_schedule(static, 1)", "do offcc_team = 1, offcc_teams()")
	if r.isNamed(c.last, "endteams") {
		last.before = append(last.before, "end do")
	} else {
		last.after = append([]string{"end do", "!$omp end teams"}, last.after...)
	}
}

package fortran

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/driver/internal/lazy"
)

var numericType = lazy.Regexp(`^(INTEGER|LOGICAL|REAL|COMPLEX)\(\d+\)$`)

// compareAndSwap serves `atomic compare`, which flang lacks. The statements work on a copy of the variable,
// and are repeated until the copy can be stored with no other store in between.
func (r *rewriter) compareAndSwap(c *construct) {
	if !c.has("compare") {
		return
	}
	body, x := r.atomicBody(c)
	if x == "" {
		return
	}
	a, _ := r.describe(c, x)
	if !numericType().MatchString(a.typeName) {
		return
	}
	load := "!$omp atomic read"
	if c.has("seq_cst", "acq_rel", "acquire", "release") {
		load += " seq_cst"
	}
	r.program[c.first].replace(slices.Concat(blockStartLines(swap...),
		[]string{a.typeName + " :: offcc_old, offcc_new", "integer(4) :: offcc_done", load, "offcc_old = " + x, "do", "offcc_new = offcc_old"})...)
	for _, s := range body {
		if s.replace(); s.code != "" {
			s.replace(substitute(s.code, x, "offcc_new"))
		}
	}
	last := body[len(body)-1]
	last.after = append([]string{"call offcc_swap(" + x + ", offcc_old, offcc_new, storage_size(offcc_old, 4)/8_4, offcc_done)",
		"if (offcc_done /= 0) exit", "end do", "end block"}, last.after...)
}

// atomicBody gives an atomic construct's statements with any end directive, and the variable that their IF assigns.
func (r *rewriter) atomicBody(c *construct) (body program, x string) {
	rest := r.program[c.first+1:]
	end := slices.IndexFunc(rest, func(s *statement) bool { return s.omp != nil })
	if end < 0 || rest[end].omp.name != "endatomic" {
		if end = 0; len(rest) > 0 && strings.HasSuffix(rest[0].code, ")then") {
			end = slices.IndexFunc(rest, func(s *statement) bool { return s.code == "endif" })
		} else if len(rest) > 1 && c.has("capture") {
			end = 1
		}
	}
	body = rest[:min(end+1, len(rest))]
	for i, s := range body {
		if withoutCondition(s.code) == s.code {
			continue
		}
		action := withoutCondition(s.code)
		if action == "then" && i+1 < len(body) {
			action = body[i+1].code
		}
		if sides := split(action, '='); len(sides) > 1 && !strings.HasPrefix(sides[1], ">") {
			return body, sides[0]
		}
	}
	return nil, ""
}

package amend

import (
	"fmt"
	"slices"
)

func (c clause) isConditionalNowait() bool {
	return c.name == "nowait" && len(c.argument) > 0 && c.argument.String() != "1" && c.argument.String() != "true"
}

// amendNowait honours the argument of nowait, which clang takes to be true.
func (d directive) amendNowait() string {
	i := slices.IndexFunc(d.clauses, clause.isConditionalNowait)
	if i < 0 {
		return ""
	}
	condition := d.clauses[i].argument.String()
	waiting := directive{d.place, slices.Delete(slices.Clone(d.clauses), i, i+1)}
	deferred := directive{d.place, append(slices.Clone(waiting.clauses), clause{name: "nowait"})}
	var wait string
	switch {
	case condition == "0" || condition == "false":
		return waiting.pragma()
	case d.movesData() || d.is("taskwait", "interop"):
		return fmt.Sprintf("%sif (%s) {%s} else {%s}", d.marker(), condition, deferred.pragma(), waiting.pragma())
	case d.isRegion():
		// A plain taskwait would wait for the task's siblings too. A deferred task gets no dependence.
		deferred.clauses = append(deferred.clauses, clause{"depend", tokenise([]byte("iterator(__offcc_i = 0 : __offcc_waits), out : __offcc_turn"))})
		wait = "taskwait depend(in : __offcc_turn)"
	case d.is("for", "sections", "single", "scope"):
		wait = "barrier"
	default:
		return ""
	}
	// The construct's statement follows. A loop of two turns puts the wait after it, wherever it ends.
	return fmt.Sprintf("%sfor (int __offcc_waits = !(%s), __offcc_turn = 0; __offcc_turn <= __offcc_waits; ++__offcc_turn) if (__offcc_turn) {%s} else%s",
		d.marker(), condition, parseDirective(d.place, tokenise([]byte(wait))).pragma(), deferred.pragma())
}

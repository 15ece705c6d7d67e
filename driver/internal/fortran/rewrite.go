package fortran

import (
	"regexp"
	"slices"
	"strings"
)

// A rewriter takes a source's directives in order.
type rewriter struct {
	form       Form
	privatises bool
	// renamed lists the loop constructs that have had another name. Their end directives are optional, and so are dropped.
	renamed []string
}

// rewrite gives the lines that replace a directive, and says whether they differ from it.
func (r *rewriter) rewrite(d directive, following []string) (lines []string, differs bool) {
	if name, ends := strings.CutPrefix(d.name, "end"); ends {
		return nil, len(d.clauses) == 0 && slices.Contains(r.renamed, name)
	}
	switch d.name {
	case "targetenterdata", "targetexitdata":
		lines, d = awaitDependences(d)
		lines = append(lines, d.String())
		return lines, len(lines) > 1
	case "targetupdate":
		lines, d = awaitDependences(d)
		lines = append(lines, updateInRuns(d)...)
		return lines, len(lines) > 1
	}
	r.privatises = r.privatises || d.name == "target" && d.has("private") || strings.HasPrefix(d.name, "target") && d.has("firstprivate")
	amended := r.inOneTeam(withoutDefault(d))
	if (d.name == "targetteams" || d.name == "teams") && r.hasMoreThanLoop(following) {
		// flang takes a lone construct for the whole of its region, and crashes for want of its trip count.
		// So it gets another, which it would remove if that were empty.
		return []string{amended.String(), "!$omp parallel num_threads(1)", "!$omp barrier", "!$omp end parallel"}, true
	}
	return []string{amended.String()}, amended.String() != d.String()
}

// hasMoreThanLoop says whether the block of a teams construct has one distributed loop, and statements before or after it.
func (r *rewriter) hasMoreThanLoop(lines []string) bool {
	var loops int
	var before, after bool
	for len(lines) > 0 {
		text, count := r.form.joinDirective(lines)
		switch name, statement := squeezed(names.FindString(text)), squeezed(lines[0]); {
		case name == "endteams" || name == "endtargetteams":
			return loops == 1 && (before || after)
		case strings.HasPrefix(name, "distribute") || name == "loop" && loops == 0:
			loops++
		case count == 0 && !r.form.isComment(lines[0]) && statement[0] != '#':
			before, after = before || loops == 0, !loopEnd.MatchString(statement)
		}
		lines = lines[max(count, 1):]
	}
	return false
}

var loopEnd = regexp.MustCompile(`^\d*(enddo|continue)`)

// awaitDependences moves a data directive's depend clauses to an empty task, which the thread
// waits for. The directive is then not deferred, so it ends before any later task starts.
func awaitDependences(d directive) ([]string, directive) {
	if !d.has("depend") {
		return nil, d
	}
	task := directive{"task", []clause{{"if", ".false."}}}
	for _, c := range d.clauses {
		if c.name != "depend" {
			continue
		}
		// Other tasks of a set could start once the empty one has ended.
		if kind, list, _ := strings.Cut(c.argument, ":"); strings.HasSuffix(squeezed(kind), "inoutset") {
			c.argument = "inout:" + list
		}
		task = task.with(c)
	}
	return []string{task.String(), "!$omp end task"}, d.without("depend", "nowait")
}

// withoutDefault drops a defaultmap clause that asks for what scalars get anyway.
func withoutDefault(d directive) directive {
	return directive{d.name, slices.DeleteFunc(slices.Clone(d.clauses), func(c clause) bool {
		return c.name == "defaultmap" && squeezed(c.argument) == "firstprivate:scalar"
	})}
}

// inOneTeam gives a loop with lastprivate to the threads of one team, since flang lacks that clause of `distribute`.
// The number of teams is ours to choose unless a clause sets it.
func (r *rewriter) inOneTeam(d directive) directive {
	before, after, found := strings.Cut(d.name, "teamsdistribute")
	if !found || !d.has("lastprivate") || d.has("num_teams") || before == "" && d.has("thread_limit") {
		return d
	}
	r.renamed = append(r.renamed, d.name)
	if !strings.HasPrefix(after, "parallel") {
		d, after = d.with(clause{"num_threads", "1"}), "paralleldo"+after
	}
	d.name = before + after
	return d.without("dist_schedule")
}

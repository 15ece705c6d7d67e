package csource

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/testing/ompgen/program"
)

var leafNames = []string{
	"target", "target data", "teams", "distribute", "parallel", "masked", "single", "sections", "section",
	"for", "taskgroup", "task", "taskloop", "loop", "simd", "ordered",
}

func (w *writer) construct(c *program.Construct) {
	switch {
	case !c.Respelled:
	case c.Leaves == program.TargetData:
		w.enterAndExit(c)
		return
	case c.Leaves == program.Taskgroup && len(c.Clauses) == 0:
		w.block(c.Body)
		w.line("#pragma omp taskwait")
		return
	case c.Leaves.Has(program.Target) && w.launchLambda(c):
		return
	}
	if c.Leaves == program.TargetData && len(c.Clauses) == 0 {
		w.block(c.Body)
		return
	}
	var words []string
	for i, name := range leafNames {
		if c.Leaves.Has(1 << i) {
			words = append(words, name)
		}
	}
	w.line("#pragma omp %s", strings.Join(slices.Concat(words, w.settings(c), w.dataClauses(c)), " "))
	var loops []string
	for _, l := range c.Loops {
		loops = append(loops, w.loop(l))
	}
	w.braces(strings.Join(loops, " "), func(w *writer) {
		for _, clause := range c.Clauses {
			if s := w.spell(clause.Var); clause.Kind == program.Reduction || clause.Kind == program.InReduction {
				w.spellings[clause.Var] = spelling{s.name, s.pointer, true}
			}
		}
		at := slices.IndexFunc(c.Body, func(s program.Stmt) bool { _, ok := s.(*program.Scan); return ok })
		if at < 0 {
			w.block(c.Body)
			return
		}
		scan, kind := c.Body[at].(*program.Scan), "inclusive"
		if scan.Exclusive {
			kind = "exclusive"
		}
		w.scope("", c.Body[:at])
		w.line("#pragma omp scan %s(%s)", kind, w.spell(scan.Var).name)
		w.scope("", c.Body[at+1:])
	})
}

// settings gives the clauses that name no variable.
func (w *writer) settings(c *program.Construct) (words []string) {
	add := func(wanted bool, format string, args ...any) {
		if wanted {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	sized := func(format string, s program.Size) { add(s.Value > 0, format, w.size(s)) }
	sized("num_teams(%s)", c.Teams)
	sized("thread_limit(%s)", c.ThreadLimit)
	sized("num_threads(%s)", c.Threads)
	sized("dist_schedule(static, %s)", c.DistChunk)
	if c.If != nil {
		add(c.Leaves.Has(program.Parallel), "if(parallel : %s)", w.bare(c.If))
		add(c.Leaves.Has(program.Task), "if(%s)", w.bare(c.If))
	}
	kind := []string{"", "static", "simd : static", "dynamic", "monotonic : dynamic", "guided", "auto", "runtime"}[c.Schedule]
	switch {
	case c.Leaves.Has(program.Taskloop):
		sized("grainsize(%s)", c.Chunk)
	case kind != "":
		sized("schedule("+kind+", %s)", c.Chunk)
		add(c.Chunk.Value == 0, "schedule(%s)", kind)
	}
	add(len(c.Loops) > 1, "collapse(%d)", len(c.Loops))
	add(c.Filter > 0, "filter(%d)", c.Filter)
	add(c.InOrder, "ordered")
	add(c.Nowait, "nowait")
	return words
}

var clauseStarts = map[program.ClauseKind]string{
	program.MapToFrom: "tofrom : ", program.MapTo: "to : ", program.MapFrom: "from : ", program.MapAlloc: "alloc : ",
	program.Private: "private(", program.Firstprivate: "firstprivate(", program.Lastprivate: "lastprivate(",
	program.ConditionalLastprivate: "lastprivate(conditional : ", program.Copyprivate: "copyprivate(", program.Depend: "depend(inout : ",
	program.Reduction: "reduction(", program.ScanReduction: "reduction(inscan, ", program.ReductionForTasks: "reduction(task, ",
	program.TaskReduction: "task_reduction(", program.InReduction: "in_reduction(",
}

func (w *writer) dataClauses(c *program.Construct) (words []string) {
	for _, clause := range c.Clauses {
		start, item, t := clauseStarts[clause.Kind], w.item(clause), clause.Var.Type
		switch {
		case clause.Kind.Maps() && clause.Always:
			start = "map(always, " + start
		case clause.Kind.Maps():
			start = "map(" + start
		case clause.Kind.Reduces() && t.Record():
			start += w.merger(t) + " : "
		case clause.Kind.Reduces():
			start += operators[clause.Op] + " : "
		case clause.Kind == program.Depend:
			if item = w.field(clause.Var, 0); t.Fields[0].Len > 0 {
				item += "[0]"
			}
		}
		words = append(words, start+item+")")
	}
	if !c.Leaves.Has(program.Task | program.Taskloop) {
		return words
	}
	// A pointer is left to be firstprivate, since the task may outlive it.
	for _, v := range (program.Block{c}).Free() {
		listed := slices.ContainsFunc(c.Clauses, func(cl program.Clause) bool { return cl.Var == v && cl.Kind != program.Depend })
		if s := w.spell(v); !listed && !s.pointer && v.Home != program.Constant {
			words = append(words, "shared("+s.name+")")
		}
	}
	return words
}

// item gives what a clause lists.
func (w *writer) item(c program.Clause) string {
	s, t := w.spell(c.Var), c.Var.Type
	switch {
	case c.First != nil:
		return fmt.Sprintf("%s[%s : %s]", s.name, w.bare(c.First), w.size(c.Len))
	case t.Form == program.Pointers:
		var arrays []string
		for i, f := range t.Fields {
			arrays = append(arrays, fmt.Sprintf("%s[0 : %d]", w.field(c.Var, i), f.Len))
		}
		return strings.Join(arrays, ", ")
	case s.pointer && isArray(t):
		return fmt.Sprintf("%s[0 : %d]", s.name, t.Fields[0].Len)
	case s.pointer:
		return s.name + "[0 : 1]"
	}
	return s.name
}

func (w *writer) enterAndExit(c *program.Construct) {
	for _, clause := range c.Clauses {
		w.line("#pragma omp target enter data map(%s : %s)", []string{"to", "to", "alloc", "alloc"}[clause.Kind], w.item(clause))
	}
	w.block(c.Body)
	for _, clause := range c.Clauses {
		w.line("#pragma omp target exit data map(%s : %s)", []string{"from", "release", "from", "delete"}[clause.Kind], w.item(clause))
	}
}

func (w *writer) motion(m *program.Motion) {
	direction, item := "from", w.item(program.Clause{Var: m.Var})
	if m.ToDevice {
		direction = "to"
	}
	if m.Count.Value > 0 {
		bounds := w.size(m.First) + " : " + w.size(m.Count)
		if m.Stride.Value > 0 {
			bounds += " : " + w.size(m.Stride)
		}
		item = fmt.Sprintf("%s[%s]", w.spell(m.Var).name, bounds)
	}
	// gcc 12 has no strides, and on the host an update does nothing.
	w.line("#ifdef __clang__")
	w.line("#pragma omp target update %s(%s)", direction, item)
	w.line("#endif")
}

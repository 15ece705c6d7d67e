package amend

import (
	"slices"
	"strings"
)

// A construct is a site, with its statement if it has one.
type construct struct {
	site
	// start, body and end are the indices of its first token, and of its statement's first and last.
	start, body, end int
	outer            *construct
}

// findConstructs gives them in order.
func findConstructs(list tokens) (constructs []*construct) {
	index := func(t token) int {
		i, _ := slices.BinarySearchFunc(list, t.start, func(t token, start int) int { return t.start - start })
		return i
	}
	var outer *construct
	for _, s := range findSites(list) {
		c := &construct{site: s, start: index(s.first), body: index(s.last) + 1, end: index(s.last)}
		if slices.ContainsFunc(s.directives, directive.hasStatement) {
			c.end = min(list.statementEnd(c.body), len(list)-1)
		}
		for outer != nil && outer.end < c.start {
			outer = outer.outer
		}
		c.outer, outer, constructs = outer, c, append(constructs, c)
	}
	return constructs
}

func (d directive) hasStatement() bool {
	return d.is("target", "teams", "distribute", "parallel", "for", "loop", "simd", "sections", "single", "scope", "task", "taskloop", "master", "masked", "metadirective") && !d.movesData()
}

// forms gives the directives that it may have.
func (c *construct) forms() []directive {
	forms := slices.Clone(c.directives)
	for _, d := range c.directives {
		forms = append(forms, d.variants()...)
	}
	return forms
}

// combines says whether any of the words is part of its name.
func (c *construct) combines(words ...string) bool {
	return slices.ContainsFunc(c.forms(), func(d directive) bool {
		return slices.ContainsFunc(d.clauses, func(part clause) bool {
			return part.argument == nil && slices.ContainsFunc(strings.Split(part.name, "_"), func(word string) bool { return slices.Contains(words, word) })
		})
	})
}

func (c *construct) hasClause(name string) bool {
	return slices.ContainsFunc(c.forms(), func(d directive) bool {
		return slices.ContainsFunc(d.clauses, func(part clause) bool { return part.name == name })
	})
}

func (c *construct) isRegion() bool { return slices.ContainsFunc(c.directives, directive.mayBeRegion) }

// isOutlined says whether its statement may become a function.
func (c *construct) isOutlined() bool {
	return c.combines("teams", "parallel", "task", "taskloop", "loop")
}

// within says whether it, or a construct around it, passes a test.
func (c *construct) within(test func(*construct) bool) bool {
	return c != nil && (test(c) || c.outer.within(test))
}

// listed gives the names in its clauses of some kinds.
func (c *construct) listed(kinds ...string) (names []tokens) {
	for _, d := range c.forms() {
		for _, part := range d.clauses {
			if !slices.Contains(kinds, part.name) {
				continue
			}
			_, items := part.list()
			if part.name == "linear" {
				list := part.argument.split(":")[0]
				if list.is(1, "(") {
					list = list[2:list.closer(1)]
				}
				items = list.split(",")
			}
			for _, item := range items {
				if name := tokenise([]byte(item.variable())); len(name) > 0 {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

func (c *construct) lists(name tokens, kinds ...string) bool {
	return slices.ContainsFunc(c.listed(kinds...), func(other tokens) bool { return other.String() == name.String() })
}

// counters gives the variables of its loops that are declared elsewhere. With collapse or ordered, it gives those of all inner loops.
func (c *construct) counters(list tokens) (names []tokens) {
	if !c.combines("for", "distribute", "simd", "loop", "taskloop") {
		return nil
	}
	several := c.hasClause("collapse") || c.hasClause("ordered")
	for i := c.body; i+2 < c.end; i++ {
		if !list.is(i, "for", "(") {
			continue
		}
		if name := tokenise([]byte(list[i+2:].variable())); len(name) > 0 && list.is(i+2+len(name), "=") {
			names = append(names, name)
		}
		if !several {
			break
		}
	}
	return names
}

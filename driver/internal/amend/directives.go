package amend

import (
	"fmt"
	"slices"
	"strings"
)

// A site is a `#pragma omp` line, or an attribute with OpenMP directives.
type site struct {
	first, last token
	directives  []directive
}

func (s site) replace(text string) edit {
	after := s.last.marker()
	return edit{s.first.start, s.last.end(), text + after}
}

// A directive's clauses start with the words of its name.
type directive struct {
	place
	clauses []clause
}

type clause struct {
	name string
	// argument is nil if there are no parentheses.
	argument tokens
}

func findSites(list tokens) (sites []site) {
	for i := 0; i < len(list); i++ {
		t := list[i]
		if rest, ok := strings.CutPrefix(t.text, "#"); ok && strings.Contains(rest, "omp") {
			if words := tokenise([]byte(rest)); words.is(0, "pragma", "omp") {
				sites = append(sites, site{t, t, []directive{parseDirective(t.place, words[2:])}})
			}
		} else if list.is(i, "[", "[", "omp", "::") || list.is(i, "[", "[", "using", "omp", ":") {
			end := min(list.closer(i), len(list)-1)
			s := site{first: t, last: list[end]}
			for ; i < end; i++ {
				if list.is(i, "directive", "(") {
					closer := list.closer(i + 1)
					s.directives, i = append(s.directives, parseDirective(list[i].place, list[i+2:closer])), closer
				}
			}
			sites = append(sites, s)
		}
	}
	return sites
}

func parseDirective(at place, words tokens) directive {
	d := directive{place: at}
	for i := 0; i < len(words); i++ {
		if c := (clause{name: words[i].text}); words.is(i+1, "(") {
			closer := words.closer(i + 1)
			c.argument, i = words[i+2:closer], closer
			d.clauses = append(d.clauses, c)
		} else if c.name != "," {
			d.clauses = append(d.clauses, c)
		}
	}
	return d
}

// pragma spells the directive on a line of its own.
func (d directive) pragma() string { return d.marker() + "#pragma omp " + d.words() + d.marker() }

func (d directive) words() string {
	words := make([]string, len(d.clauses))
	for i, c := range d.clauses {
		if words[i] = c.name; c.argument != nil {
			words[i] += "(" + c.argument.String() + ")"
		}
	}
	return strings.Join(words, " ")
}

// is says whether the directive's name starts with any of the names. OpenMP 6.0 may join their words with underscores.
func (d directive) is(names ...string) bool {
	start := ""
	for _, c := range d.clauses[:min(len(d.clauses), 3)] {
		start += strings.ReplaceAll(c.name, "_", " ") + " "
	}
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(start, name+" ") })
}

func (d directive) movesData() bool { return d.is("target update", "target enter", "target exit") }

func (d directive) isRegion() bool { return d.is("target") && !d.movesData() && !d.is("target data") }

func (d directive) mayBeRegion() bool {
	return d.isRegion() || slices.ContainsFunc(d.variants(), directive.isRegion)
}

// list gives the items of a clause, after its modifiers.
func (c clause) list() (modifiers tokens, items []tokens) {
	parts := c.argument.split(":")
	list := parts[len(parts)-1]
	return c.argument[:len(c.argument)-len(list)], list.split(",")
}

// crowd is the number of pointer members at which clang 22 frees the list of those that it has met, and goes on using it.
const crowd = 10

func (d directive) isCrowded() bool {
	count := 0
	for _, c := range d.clauses {
		if c.name == "map" {
			_, items := c.list()
			count += len(slices.DeleteFunc(items, func(item tokens) bool { return len(item) == 1 }))
		}
	}
	return d.isRegion() && count >= crowd || slices.ContainsFunc(d.variants(), directive.isCrowded)
}

// variants gives the directives among which a metadirective chooses.
func (d directive) variants() (variants []directive) {
	for _, c := range d.clauses {
		if d.is("metadirective") && c.argument != nil {
			parts := c.argument.split(":")
			variants = append(variants, parseDirective(d.place, parts[len(parts)-1]))
		}
	}
	return variants
}

// checkVariants refuses what would need statements around one variant of a metadirective.
func (d directive) checkVariants() error {
	for _, variant := range append(d.variants(), d) {
		nested := len(variant.clauses) > 0 && !variant.is("metadirective") && d.is("metadirective")
		for _, c := range variant.clauses {
			modifiers, items := c.list()
			switch {
			case nested && c.isConditionalNowait():
				return fmt.Errorf("%s: clang ignores the argument of nowait in a metadirective\nnote: choose between two variants, with and without nowait", d.place)
			case variant.is("target update") && (nested || modifiers.has("iterator")) && slices.ContainsFunc(items, hasVariableStride):
				return fmt.Errorf("%s: clang ignores a stride that is not a number, in a metadirective or with an iterator\nnote: write a plain target update", d.place)
			}
		}
	}
	return nil
}

func (list tokens) has(text string) bool {
	return slices.ContainsFunc(list, func(t token) bool { return t.text == text })
}

// A lineCounter counts the regions of each line.
type lineCounter map[place]int

// before gives the number of regions that came before a region on its line, and 0 for any other directive.
func (c lineCounter) before(d directive) int {
	if !d.mayBeRegion() {
		return 0
	}
	c[d.place]++
	return c[d.place] - 1
}

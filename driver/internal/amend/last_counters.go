package amend

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
)

// LastCounters gives a lastprivate counter its value after a collapsed loop whose bounds depend on an outer one.
// clang works that value out as if the nest were a rectangle, so the nest is run again with no body.
func LastCounters(text []byte) ([]byte, error) {
	if !bytes.Contains(text, []byte("collapse")) || !bytes.Contains(text, []byte("lastprivate")) {
		return text, nil
	}
	list := tokenise(text)
	var edits []edit
	for _, c := range findConstructs(list) {
		nest := c.collapsed(list)
		dependent := -1
		for i, l := range nest {
			if !l.declares && c.lists(l.counter, "lastprivate") && slices.ContainsFunc(nest[:i], func(outer loop) bool { return l.header.has(outer.counter.String()) }) {
				dependent = i
			}
		}
		if dependent < 0 {
			continue
		}
		if nest = nest[:dependent+1]; !c.mayRepeat(nest) {
			return nil, fmt.Errorf("%s: clang miscalculates the last value of %s, whose loop depends on an outer one\nnote: take it out of lastprivate, and set it after the loop",
				c.first.place, nest[dependent].counter)
		}
		shadows, headers := "", ""
		for _, l := range nest {
			if headers += "for" + l.header.String(); !l.declares && !c.lists(l.counter, "lastprivate") {
				shadows += fmt.Sprintf("typedef __typeof__(%[1]s) __offcc_%[1]s_counter; __offcc_%[1]s_counter %[1]s;", l.counter)
			}
		}
		spelt, end := c.first.marker()+"{", list[c.end].end()
		for _, d := range c.directives {
			spelt += d.pragma()
		}
		edits = append(edits, c.replace(spelt), edit{end, end, "{" + shadows + headers + ";}}"})
	}
	return apply(text, edits), nil
}

// A loop is one of a nest. Its header includes the parentheses.
type loop struct {
	header, counter tokens
	declares        bool
}

// collapsed gives the loops of a construct's collapse clause, as far as they are nested perfectly.
func (c *construct) collapsed(list tokens) (nest []loop) {
	depth := 0
	for _, d := range c.directives {
		for _, part := range d.clauses {
			if part.name == "collapse" {
				var err error
				if depth, err = strconv.Atoi(part.argument.String()); err != nil {
					depth = len(list)
				}
			}
		}
	}
	for i := c.body; len(nest) < depth && list.is(i, "for", "("); {
		header := list[i+1 : list.closer(i+1)+1]
		assigns := slices.IndexFunc(header, func(t token) bool { return t.text == "=" })
		if assigns < 2 {
			break
		}
		nest = append(nest, loop{header, header[assigns-1 : assigns], assigns > 2})
		for i += 1 + len(header); list.is(i, "{"); {
			i++
		}
	}
	return nest
}

// mayRepeat says whether one thread goes on after the construct has ended, and sees the same bounds.
func (c *construct) mayRepeat(nest []loop) bool {
	if slices.ContainsFunc(c.forms(), func(d directive) bool {
		return slices.ContainsFunc(d.clauses, func(part clause) bool { return part.name == "nowait" || part.name == "nogroup" })
	}) {
		return false
	}
	if !c.isRegion() {
		return !c.combines("distribute", "teams") && (c.combines("parallel") || !c.combines("for", "loop"))
	}
	// The host reads the bounds, so they must not come from the device's memory.
	return !slices.ContainsFunc(nest, func(l loop) bool {
		inside := l.header[1 : len(l.header)-1]
		return inside.has("[") || inside.has(".") || slices.ContainsFunc(inside, func(t token) bool {
			return !slices.ContainsFunc(nest, func(l loop) bool { return l.counter.has(t.text) }) && c.lists(tokens{t}, "map")
		})
	})
}

package amend

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device"
)

// amendTaskReductions lets a task find the variables that its reductions' sections name.
//
// clang works out a section inside the task. It takes a variable of the function's own for an
// uninitialised static one unless a construct encloses the task, and crashes if the task's body
// does not use the variable. So the bounds become firstprivate, and a taskgroup encloses the task until a repair removes it.
func amendTaskReductions(text []byte) []byte {
	if !bytes.Contains(text, []byte("reduction")) || !bytes.Contains(text, []byte("task")) {
		return text
	}
	list := tokenise(text)
	var edits []edit
	for _, s := range findSites(list) {
		changed, spelt, closers := false, "", ""
		for _, d := range s.directives {
			if setUp := d.hoistSections(); setUp != "" {
				changed, spelt, closers = true, spelt+setUp, closers+"}}"
			}
			spelt += d.pragma()
		}
		if !changed {
			continue
		}
		edits = append(edits, s.replace(spelt))
		if last := list.statementEnd(slices.Index(list, s.last) + 1); last < len(list) {
			edits = append(edits, edit{list[last].end(), list[last].end(), closers})
		}
	}
	return apply(text, edits)
}

// hoistSections respells a task's items, and gives what must precede it, which opens two blocks. It gives nothing if no item needs that.
func (d *directive) hoistSections() string {
	if !d.is("task", "taskloop", "master taskloop", "masked taskloop") {
		return ""
	}
	d.clauses = slices.Clone(d.clauses)
	var bounds hoisted
	needed := false
	for i, c := range d.clauses {
		if c.name != "in_reduction" && c.name != "reduction" {
			continue
		}
		modifiers, items := c.list()
		spelt := make([]string, len(items))
		for k, item := range items {
			needed, spelt[k] = needed || item.has("["), bounds.respell(item)
		}
		d.clauses[i].argument = tokenise([]byte(modifiers.String() + " " + strings.Join(spelt, ", ")))
	}
	if !needed {
		return ""
	}
	if len(bounds.names) > 0 {
		d.clauses = append(d.clauses, clause{"firstprivate", tokenise([]byte(strings.Join(bounds.names, ", ")))})
	}
	return fmt.Sprintf("%s{extern void __offcc_false_group(void) __asm__(%q) __attribute__((__nothrow__)); %s%s{__offcc_false_group();",
		d.marker(), device.FalseGroupMarker, bounds.declarations, parseDirective(d.place, tokenise([]byte("taskgroup"))).pragma())
}

// hoisted are the variables that stand for a directive's bounds.
type hoisted struct {
	names        []string
	declarations string
}

// respell gives a list item in which each bound that is not a number is such a variable.
func (h *hoisted) respell(item tokens) (text string) {
	for i := 0; i < len(item); i++ {
		if !item.is(i, "[") {
			text += item[i].text + " "
			continue
		}
		closer := item.closer(i)
		var parts []string
		for _, bound := range item[i+1 : closer].split(":") {
			part := bound.String()
			if slices.ContainsFunc(bound, token.isWord) {
				name := fmt.Sprintf("__offcc_bound_%d", len(h.names))
				h.names, h.declarations, part = append(h.names, name), h.declarations+fmt.Sprintf("const long %s = (%s); ", name, part), name
			}
			parts = append(parts, part)
		}
		text, i = text+"["+strings.Join(parts, " : ")+"]", closer
	}
	return text
}

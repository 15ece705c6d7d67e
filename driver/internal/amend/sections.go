package amend

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device"
)

// A dimension is one [lower : length : stride] of a list item. Each part may be empty.
type dimension struct {
	lower, length, stride string
	// array is what it indexes, with earlier sections cut down to their first elements.
	array string
}

// A section is a list item, by its first element and those of its dimensions that may hold more.
type section struct {
	first      string
	dimensions []dimension
	// gaps says that its elements may not be contiguous.
	gaps bool
}

func parseSection(item tokens) (s section) {
	open := 0
	for i := 0; i < len(item); i++ {
		t := item[i]
		if t.text != "[" {
			open += strings.Count("(", t.text) - strings.Count(")", t.text)
			s.gaps = s.gaps || len(s.dimensions) > 0 && t.text != ")"
			if t.spaced {
				s.first += " "
			}
			s.first += t.text
			continue
		}
		closer := item.closer(i)
		parts := item[i+1 : closer].split(":")
		i = closer
		bounds := append(parts, nil, nil)
		d := dimension{bounds[0].String(), bounds[1].String(), bounds[2].String(), s.first + strings.Repeat(")", max(open, 0))}
		s.first += "[" + cmp.Or(d.lower, "0") + "]"
		s.gaps = s.gaps || len(s.dimensions) > 0 && d.lower+d.length != ""
		if len(parts) > 1 && d.length != "1" {
			s.dimensions, s.gaps = append(s.dimensions, d), s.gaps || d.stride != "" && d.stride != "1"
		}
	}
	return s
}

func hasVariableStride(item tokens) bool {
	return slices.ContainsFunc(parseSection(item).dimensions, func(d dimension) bool { return strings.Trim(d.stride, "0123456789") != "" })
}

// amendSections respells the items of a target update that may have gaps, and gives the declarations that must precede it.
//
// clang takes a section to be contiguous unless constants prove that it is not, and so drops a
// variable stride, or the length of an inner dimension. Each item becomes a section of a
// pointer to its first element, in a shape that clang does describe. In place of each length
// is a call that carries the true figures to the repair of the IR.
func (d *directive) amendSections() (setUp string) {
	if !d.is("target update") {
		return ""
	}
	d.clauses = slices.Clone(d.clauses)
	count := 0
	for i, c := range d.clauses {
		modifiers, items := c.list()
		if c.name != "to" && c.name != "from" || modifiers.has("iterator") {
			continue
		}
		var spelt []string
		for _, item := range items {
			text := item.String()
			if s := parseSection(item); s.gaps {
				count++
				name := device.SectionName(text, count)
				setUp, text = setUp+s.declare(name), name+s.subscripts()
			}
			spelt = append(spelt, text)
		}
		d.clauses[i].argument = tokenise([]byte(modifiers.String() + " " + strings.Join(spelt, ", ")))
	}
	if count == 0 {
		return ""
	}
	// An item need not be valid where the condition is false.
	condition := "1"
	if i := slices.IndexFunc(d.clauses, func(c clause) bool { return c.name == "if" }); i >= 0 {
		parts := d.clauses[i].argument.split(":")
		condition, d.clauses[i].argument = parts[len(parts)-1].String(), tokenise([]byte("__offcc_if"))
	}
	return fmt.Sprintf(`extern long __offcc_dimension(long, long, long) __asm__(%q) __attribute__((__nothrow__)); __attribute__((__nodebug__)) int __offcc_if = (%s) ? 1 : 0; %s`,
		device.DimensionMarker, condition, setUp)
}

func (s section) declare(name string) string {
	return fmt.Sprintf("typedef __typeof__(%[1]s) %[2]s_t%[3]s; __attribute__((__nodebug__)) %[2]s_t *%[2]s = __offcc_if ? (%[2]s_t *)__builtin_addressof(%[1]s) : 0; ",
		s.first, name, strings.Repeat("[2]", len(s.dimensions)-1))
}

func (s section) subscripts() (text string) {
	for _, d := range s.dimensions {
		stride, row := "(long)("+cmp.Or(d.stride, "1")+")", "(long)sizeof(("+d.array+")[0])"
		length := cmp.Or(d.length, fmt.Sprintf("((long)sizeof(%s) / %s - (long)(%s) + %[4]s - 1) / %[4]s", d.array, row, cmp.Or(d.lower, "0"), stride))
		text += fmt.Sprintf("[0 : __offcc_dimension((%s), %s * %s, sizeof(%s)) : 2]", length, stride, row, s.first)
	}
	return text
}

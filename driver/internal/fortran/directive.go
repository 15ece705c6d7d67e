package fortran

import (
	"regexp"
	"slices"
	"strings"
)

// A directive is one OpenMP directive, with its continuation lines joined.
type directive struct {
	// name is in lower case with no blanks, which are optional between its words.
	name    string
	clauses []clause
}

// A clause has its name in lower case, and its argument without the parentheses.
type clause struct{ name, argument string }

var (
	// names matches only the directives that may be rewritten.
	names      = regexp.MustCompile(`(?i)^(\s*(end|target|teams|distribute|parallel|do|simd|loop|enter|exit|data|update))+\b`)
	clauseName = regexp.MustCompile(`^[\s,]*(\w+)\s*`)
)

func parseDirective(text string) (d directive, ok bool) {
	name := names.FindString(text)
	d.name = squeezed(name)
	for text = strings.TrimSpace(text[len(name):]); text != ""; {
		match := clauseName.FindStringSubmatch(text)
		if match == nil {
			return d, false
		}
		c := clause{name: strings.ToLower(match[1])}
		if text = text[len(match[0]):]; strings.HasPrefix(text, "(") {
			end := closing(text, 0)
			if end < 0 {
				return d, false
			}
			c.argument, text = text[1:end], text[end+1:]
		}
		d.clauses = append(d.clauses, c)
	}
	return d, name != ""
}

func (d directive) has(name string) bool {
	return slices.ContainsFunc(d.clauses, func(c clause) bool { return c.name == name })
}

func (d directive) with(clauses ...clause) directive {
	return directive{d.name, slices.Concat(d.clauses, clauses)}
}

func (d directive) without(names ...string) directive {
	return directive{d.name, slices.DeleteFunc(slices.Clone(d.clauses), func(c clause) bool { return slices.Contains(names, c.name) })}
}

var word = regexp.MustCompile(`end|target|teams|distribute|parallel|do|simd|loop|enter|exit|data|update|task`)

func (d directive) String() string {
	parts := append([]string{"!$omp"}, word.FindAllString(d.name, -1)...)
	for _, c := range d.clauses {
		if c.argument == "" {
			parts = append(parts, c.name)
		} else {
			parts = append(parts, c.name+"("+c.argument+")")
		}
	}
	return strings.Join(parts, " ")
}

// squeezed gives a text in lower case, with no blanks.
func squeezed(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), "")) }

// closing finds the parenthesis that closes the one at an index, or gives -1.
func closing(text string, open int) int {
	depth := 0
	for i := open; i < len(text); i++ {
		switch text[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// split cuts a text at each separator that is outside parentheses and brackets.
func split(text string, separator byte) (parts []string) {
	depth, start := 0, 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case c == separator && depth == 0:
			parts, start = append(parts, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return append(parts, strings.TrimSpace(text[start:]))
}

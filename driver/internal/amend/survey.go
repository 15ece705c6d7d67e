package amend

import (
	"slices"
	"strconv"
	"strings"
)

// A Line is a place in a source, as the line markers of its preprocessed text give it.
type Line struct {
	File   string
	Number int
}

func (l Line) String() string { return l.File + ":" + strconv.Itoa(l.Number) }

func (p place) asLine() Line {
	file, err := strconv.Unquote(p.file)
	if err != nil {
		file = strings.Trim(p.file, `"`)
	}
	return Line{file, p.line}
}

// TargetConstructs lists the regions and the data directives, counting those that a metadirective may choose.
func TargetConstructs(text []byte) (lines []Line) {
	isTarget := func(d directive) bool { return d.is("target") }
	for _, site := range findSites(tokenise(text)) {
		for _, d := range site.directives {
			if d.is("begin metadirective") {
				d.clauses = d.clauses[1:]
			}
			if isTarget(d) || slices.ContainsFunc(d.variants(), isTarget) {
				lines = append(lines, d.asLine())
			}
		}
	}
	return lines
}

// OpenACCDirectives lists each `#pragma acc`.
func OpenACCDirectives(text []byte) (lines []Line) {
	for _, t := range tokenise(text) {
		if rest, ok := strings.CutPrefix(t.text, "#"); ok && tokenise([]byte(rest)).is(0, "pragma", "acc") {
			lines = append(lines, t.asLine())
		}
	}
	return lines
}

package scan

import (
	"bytes"
	"regexp"
	"strconv"
)

var lineMarker = regexp.MustCompile(`^#\s*(?:line\s+)?\d+\s+("(?:[^"\\]|\\.)*")`)

// MarkedFiles gives the files that a text's line markers and #line directives name, once each and in order.
func MarkedFiles(text []byte) (names []string) {
	seen := map[string]bool{}
	for line := range bytes.Lines(text) {
		match := lineMarker.FindSubmatch(bytes.TrimLeft(line, "\ufeff \t"))
		if match == nil {
			continue
		}
		if name, err := strconv.Unquote(string(match[1])); err == nil && !seen[name] {
			seen[name], names = true, append(names, name)
		}
	}
	return names
}

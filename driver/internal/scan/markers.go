package scan

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

var lineMarker = regexp.MustCompile(`^#\s*(?:line\s+)?\d+\s+("(?:[^"\\]|\\.)*")`)

// markedFile reads a line marker or a #line directive. The name is also given as it is spelt, which is nil for any other line.
func markedFile(line []byte) (name string, spelt []byte) {
	if line = bytes.TrimLeft(line, "\ufeff \t"); len(line) == 0 || line[0] != '#' {
		return "", nil
	}
	match := lineMarker.FindSubmatch(line)
	if match == nil {
		return "", nil
	}
	name, _ = strconv.Unquote(string(match[1]))
	return name, match[1]
}

// MarkedFiles gives the files that a text's line markers and #line directives name, once each and in order.
func MarkedFiles(text []byte) (names []string) {
	seen := map[string]bool{"": true}
	for line := range bytes.Lines(text) {
		if name, _ := markedFile(line); !seen[name] {
			seen[name], names = true, append(names, name)
		}
	}
	return names
}

// FromOwnMarker takes text that has been preprocessed twice, and drops the start that the second time has added.
// The first line marker then names the source again.
func FromOwnMarker(text []byte) []byte {
	first, _, _ := bytes.Cut(text, []byte("\n"))
	if _, rest, found := bytes.Cut(text, slices.Concat([]byte("\n"), first, []byte(" 2\n"))); found && bytes.HasPrefix(rest, []byte("# ")) {
		return rest
	}
	return text
}

// WithoutFiles drops the line markers of preprocessed text, and the lines that come from some files.
func WithoutFiles(text []byte, names []string) (rest []byte) {
	omitted := false
	for line := range bytes.Lines(text) {
		if name, spelt := markedFile(line); spelt != nil {
			omitted = slices.Contains(names, name)
		} else if !omitted {
			rest = append(rest, line...)
		}
	}
	return rest
}

// RenameFiles changes the files that line markers name.
func RenameFiles(text []byte, names map[string]string) (renamed []byte) {
	for line := range bytes.Lines(text) {
		if name, spelt := markedFile(line); names[name] != "" {
			line = bytes.Replace(line, spelt, []byte(QuoteFile(names[name])), 1)
		}
		renamed = append(renamed, line...)
	}
	return renamed
}

// QuoteFile spells a name for a line marker. Its escapes are octal, since in C a hexadecimal one takes in the digits that follow.
func QuoteFile(name string) string {
	spelt := []byte{'"'}
	for _, c := range []byte(name) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			spelt = fmt.Appendf(spelt, `\%03o`, c)
		} else {
			spelt = append(spelt, c)
		}
	}
	return string(append(spelt, '"'))
}

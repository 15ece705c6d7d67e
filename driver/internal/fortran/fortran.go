// Package fortran rewrites the OpenMP directives that flang 22 refuses or gets wrong, as others that mean the same.
//
// It reads a source as the user wrote it, so it does not see directives that
// come from included files or macros. Its functions keep no state between calls.
package fortran

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/internal/system/files"
)

// An Amendment is what flang needs in order to compile a source.
type Amendment struct {
	// Text is to be compiled in place of the source, from any folder. It is nil if the source will do.
	Text []byte
	// Privatises says that a target construct has private copies of its own.
	Privatises bool
}

var (
	// flang's preprocessor writes the file before the number.
	lineMarker = regexp.MustCompile(`^#\s*(?:line\s+)?(?:("[^"]*")\s+)?(\d+)(?:\s+("[^"]*"))?`)
	include    = regexp.MustCompile(`(?i)^\s*(?:#\s*|!\$\s+)?include\s*["']([^"']+)["']`)
	branchEnd  = regexp.MustCompile(`^\s*#\s*(else|elif|endif)`)
)

// Amend reads the text of the source at a path.
func Amend(path string, source []byte, form Form) Amendment {
	r := rewriter{form: form}
	var text strings.Builder
	file, number, changed := `"`+path+`"`, 1, false
	mark := func() { fmt.Fprintf(&text, "#line %d %s\n", number, file) }
	mark()
	lines := slices.Collect(strings.Lines(strings.TrimPrefix(string(source), "\ufeff") + "\n"))
	for len(lines) > 0 {
		joined, count := form.joinDirective(lines)
		count = max(count, 1)
		original := strings.Join(lines[:count], "")
		lines = lines[count:]
		if d, ok := parseDirective(joined); ok {
			if replacement, differs := r.rewrite(d, lines); differs {
				for _, line := range replacement {
					mark()
					text.WriteString(form.layOut(line))
				}
				number, changed = number+count, true
				mark()
				continue
			}
		}
		text.WriteString(withFullPath(original, filepath.Dir(path)))
		number += count
		if match := lineMarker.FindStringSubmatch(original); match != nil {
			if number, _ = strconv.Atoi(match[2]); match[1]+match[3] != "" {
				file = match[1] + match[3]
			}
		} else if branchEnd.MatchString(original) {
			// The markers of a branch that was skipped have not counted.
			mark()
		}
	}
	if !changed {
		return Amendment{Privatises: r.privatises}
	}
	return Amendment{Text: []byte(text.String()), Privatises: r.privatises}
}

// withFullPath keeps an include line's meaning, if it names a file in the source's folder.
func withFullPath(line, folder string) string {
	match := include.FindStringSubmatchIndex(line)
	if match == nil || filepath.IsAbs(line[match[2]:match[3]]) {
		return line
	}
	folder, err := filepath.Abs(folder)
	path := folder + "/" + line[match[2]:match[3]]
	if err != nil || !files.Exists(path) {
		return line
	}
	return line[:match[2]] + path + line[match[3]:]
}

package openmp

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// A directive is what a `target` directive says of the scalars that it captures.
type directive struct {
	teams, parallel, loop bool
	// privateByDefault is default(firstprivate) or default(private).
	privateByDefault bool
	// shared and firstprivate have the names in those clauses.
	shared, firstprivate []string
}

// shares says whether the constructs that combine with `target` share a variable.
func (d directive) shares(name string) bool {
	return !slices.Contains(d.firstprivate, name) && (!d.privateByDefault || slices.Contains(d.shared, name))
}

// A sourceLine is a line of a file, which the names of its kernels know by its inode.
type sourceLine struct {
	file uint32
	line int
}

var (
	lineMarker      = regexp.MustCompile(`^# (\d+) ("(?:[^"\\]|\\.)*")`)
	targetDirective = regexp.MustCompile(`(?:#\s*pragma\s+omp\s|\bdirective\s*\()\s*target\b((?:\s+\w+)*)`)
	privateDefault  = regexp.MustCompile(`\bdefault\s*\(\s*(first)?private\s*\)`)
	targetVariant   = regexp.MustCompile(`[:(]\s*target\b((?:\s+\w+)*)`)
	metadirective   = regexp.MustCompile(`^\s*#\s*pragma\s+omp\s+(begin\s+)?metadirective\b`)
	sharingClause   = regexp.MustCompile(`\b(shared|firstprivate)\s*\(([^)]*)\)`)
	word            = regexp.MustCompile(`[^\s,:]+`)
)

// readDirectives finds the directives that start regions in preprocessed text.
func readDirectives(text string) map[sourceLine][]directive {
	found := map[sourceLine][]directive{}
	inodes := map[string]uint32{}
	var at sourceLine
	for line := range strings.Lines(text) {
		if marker := lineMarker.FindStringSubmatch(line); marker != nil {
			path, _ := strconv.Unquote(marker[2])
			if _, known := inodes[path]; !known {
				var info syscall.Stat_t
				_ = syscall.Stat(path, &info) // A name from #line may be of no file, and is then 0.
				inodes[path] = uint32(info.Ino)
			}
			at.file = inodes[path]
			at.line, _ = strconv.Atoi(marker[1])
			continue
		}
		if strings.Contains(line, "target") {
			if d, ok := readDirective(line); ok {
				found[at] = append(found[at], d)
			}
		}
		at.line++
	}
	return found
}

func readDirective(line string) (d directive, ok bool) {
	parts := targetDirective.FindStringSubmatch(line)
	// Of several variants, the text does not say which was chosen.
	if variants := targetVariant.FindAllStringSubmatchIndex(line, -1); len(variants) == 1 && metadirective.MatchString(line) {
		line = line[variants[0][0]:]
		line = line[:closingOf(line)]
		parts = targetVariant.FindStringSubmatch(line)
	}
	if parts == nil {
		return d, false
	}
	words := strings.Fields(parts[1])
	if len(words) > 0 && slices.Contains([]string{"data", "enter", "exit", "update"}, words[0]) {
		return d, false
	}
	d = directive{teams: slices.Contains(words, "teams"), parallel: slices.Contains(words, "parallel"), loop: slices.Contains(words, "loop"),
		privateByDefault: privateDefault.MatchString(line)}
	for _, clause := range sharingClause.FindAllStringSubmatch(line, -1) {
		if names := word.FindAllString(clause[2], -1); clause[1] == "shared" {
			d.shared = append(d.shared, names...)
		} else {
			d.firstprivate = append(d.firstprivate, names...)
		}
	}
	return d, true
}

// closingOf finds the end of the parentheses within which a text starts, after its first character.
func closingOf(text string) int {
	depth := 0
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return len(text)
}

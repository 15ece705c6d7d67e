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
	firstprivate     bool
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
	firstprivate    = regexp.MustCompile(`\bfirstprivate\s*\(`)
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
			if parts := targetDirective.FindStringSubmatch(line); parts != nil {
				words := strings.Fields(parts[1])
				if len(words) == 0 || !slices.Contains([]string{"data", "enter", "exit", "update"}, words[0]) {
					found[at] = append(found[at], directive{
						teams: slices.Contains(words, "teams"), parallel: slices.Contains(words, "parallel"), loop: slices.Contains(words, "loop"),
						privateByDefault: privateDefault.MatchString(line), firstprivate: firstprivate.MatchString(line)})
				}
			}
		}
		at.line++
	}
	return found
}

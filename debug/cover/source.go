package cover

import (
	"os"
	"slices"
	"strings"
	"unicode"
)

const maxSourceBytes = 64 << 20

func readSource(path string) []string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxSourceBytes {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n"), "\n")
}

// trimmed gives a line in lower case, without the space around it.
func (s *source) trimmed(line int) string {
	if line < 1 || line > len(s.text) {
		return ""
	}
	return strings.ToLower(strings.TrimSpace(s.text[line-1]))
}

// directive gives the first line of the OpenMP directive that a line is part of, or "".
func (s *source) directive(line int) string {
	for strings.HasSuffix(s.trimmed(line-1), `\`) || strings.HasPrefix(s.trimmed(line-1), "!$") && strings.HasSuffix(s.trimmed(line-1), "&") {
		line--
	}
	text := s.trimmed(line)
	if packed := strings.Join(strings.Fields(text), ""); strings.HasPrefix(packed, "#pragmaomp") || strings.HasPrefix(packed, "!$omp") {
		return text
	}
	return ""
}

// isScaffolding recognises a directive or a lone brace. The code on such a line
// is the compiler's own, and differs between devices.
func (s *source) isScaffolding(line int) bool {
	return s.trimmed(line) == "{" || s.trimmed(line) == "}" || s.directive(line) != ""
}

// inSharedLoopHeader recognises the header of a loop that a directive shares out.
// Its branches are those of the schedule, which no test can steer.
func (s *source) inSharedLoopHeader(line, column int) bool {
	above := line - 1
	for above > 1 && above <= len(s.text) && (s.trimmed(above) == "" || strings.HasPrefix(s.trimmed(above), "//")) {
		above--
	}
	words := strings.FieldsFunc(s.directive(above), func(c rune) bool { return !unicode.IsLetter(c) && c != '_' })
	if slices.Contains(words, "end") || !slices.ContainsFunc(words, isLoopConstruct) || line > len(s.text) {
		return false
	}
	// The body may start on the same line.
	depth := 0
	for i, c := range s.text[line-1] {
		switch c {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return column <= i+1
			}
		}
	}
	return true
}

func isLoopConstruct(word string) bool {
	return slices.Contains([]string{"for", "do", "distribute", "simd", "loop", "taskloop"}, word)
}

package amend

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	macroLine  = regexp.MustCompile(`^#(define|undef) (\w+)`)
	identifier = regexp.MustCompile(`\b[A-Za-z_]\w*`)
)

// KeepPragmaMacros takes text that was preprocessed with -dD, and leaves a macro defined only around each pragma that may use it.
// The preprocessor expands those of OpenMP's pragmas, but not the N of `unroll N` or `pack(N)`.
func KeepPragmaMacros(text []byte) []byte {
	definitions := map[string]string{}
	var edits []edit
	for _, t := range tokenise(text) {
		if t.text[0] != '#' {
			continue
		}
		if parts := macroLine.FindStringSubmatch(t.text); parts != nil {
			if delete(definitions, parts[2]); parts[1] == "define" {
				definitions[parts[2]] = t.text
			}
			edits = append(edits, edit{t.start, t.end(), ""})
		} else if strings.HasPrefix(t.text, "#pragma") && len(findSites(tokens{t})) == 0 {
			before, after := "", ""
			for _, name := range macrosOf(t.text, definitions) {
				before, after = before+definitions[name]+"\n", after+"\n#undef "+name
			}
			if before != "" {
				edits = append(edits, edit{t.start, t.end(), before + t.marker() + t.text + after + t.marker()})
			}
		}
	}
	return apply(text, edits)
}

// macrosOf lists the macros that a line may expand.
func macrosOf(line string, definitions map[string]string) []string {
	used := map[string]bool{}
	for work := []string{line}; len(work) > 0; work = work[1:] {
		names := identifier.FindAllString(work[0], -1)
		if strings.Contains(work[0], "##") {
			// Pasting can make any name.
			return slices.Sorted(maps.Keys(definitions))
		}
		for _, name := range names {
			if definitions[name] != "" && !used[name] {
				used[name], work = true, append(work, definitions[name])
			}
		}
	}
	return slices.Sorted(maps.Keys(used))
}
